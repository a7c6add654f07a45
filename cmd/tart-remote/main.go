// Command tart-remote gives an agent or a CI job eyes and hands on a desktop VM.
// It turns arguments into calls of pkg/api, and their results into bytes.
package main

import (
	"context"
	"os"

	"tart-remote/pkg/api"
)

// version is set by scripts/release.
var version = "dev"

func main() {
	os.Exit(run(os.Args[1:], streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

func run(words []string, std streams) int {
	keepInheritedFilesFromChildren()
	secrets := takeSecrets()
	ctx, stop := untilCallerGoes(context.Background(), std)
	defer stop()

	parsed, err := parseCommandLine(words)
	log := newLogger(std.err, parsed.globals.json)
	if err == nil {
		caller := api.Caller{Command: parsed.command.name, PID: os.Getpid()}
		err = parsed.job.run(api.WithCaller(log.attach(ctx), caller), newSession(std, parsed.globals, secrets))
		err = explainSandbox(err, parsed.globals.stateDir)
	}
	log.endProgress()
	return exitCode(ctx, err, parsed.command, log)
}
