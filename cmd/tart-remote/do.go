package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/results"
)

func doCommands() []command {
	return []command{{
		name: "do", args: "[FILE]", maxArgs: 1,
		summary:      "run a script of commands, one a line, from FILE or stdin",
		notInScripts: true,
		details: "Lines are quoted as in a shell, and \"# \" starts a comment. All are checked before\n" +
			"the first runs. It stops at the first failure, and names the line.\n\n" + paramsHelp,
		flags: append(scriptFlags(),
			textFlag("junit", "write a JUnit report to `FILE`, and beside it the evidence of a failure"),
			switchFlag("record", "add a video to the evidence of a failure"),
			driverFlag(),
		),
		parse: func(c *cli.Context) (_ job, err error) {
			j := doJob{file: c.Args().First(), junit: c.String("junit"), record: c.Bool("record")}
			if j.file == "-" {
				j.file = ""
			}
			j.loader, err = newScriptLoader(c)
			return j, err
		},
	}}
}

// doJob runs a script.
type doJob struct {
	// file is empty for stdin.
	file, junit string
	record      bool
	loader      *scriptLoader
}

func (j doJob) run(ctx context.Context, s *session) error {
	var report *output
	if j.junit != "" {
		var err error
		if report, err = openJUnit(s, j.junit); err != nil {
			return err
		}
		defer report.discard()
	}
	attempt := results.Attempt{Began: time.Now()}
	commands, err := j.loader.loadOnly(ctx, s, j.file)
	if err == nil {
		secrets := secretsOf(s, commands, j.loader.secrets)
		for i := range commands { // the error and JUnit's cases quote them
			commands[i].summary = secrets.Hide(commands[i].summary)
		}
		attempt = playScript(ctx, s, commands, playOptions{secrets: j.loader.secrets, evidencePrefix: evidencePrefixOf(s, report), record: j.record})
	}
	if failure := attempt.Failure; failure != nil {
		err = commands[failedIndex(commands, attempt)].wrapError(failure.Err)
		logEvidence(ctx, failure.Evidence)
	}
	if report == nil {
		return err
	}
	return errors.Join(err, writeJUnit(report, j.file, commands, attempt, err))
}

// evidencePrefixOf puts the evidence beside a JUnit report, if that is a file.
func evidencePrefixOf(s *session, junit *output) string {
	if junit != nil && junit.isFile() {
		return junit.stem() + "-failure"
	}
	return filepath.Join(defaultEvidenceDir(s), "failure")
}

// failedIndex is that of the command that failed, or -1. It need not follow those that
// passed, since a batch is checked whole before its first step runs.
func failedIndex(commands []scriptCommand, attempt results.Attempt) int {
	if attempt.Failure == nil {
		return -1
	}
	passed := len(attempt.Steps)
	return passed + slices.IndexFunc(commands[passed:], func(c scriptCommand) bool { return c.place == attempt.Failure.Place })
}
