package provision

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"io"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

//go:embed scripts/run-script.sh
var runScriptScript string

// MaxScript is the longest script of a user's, in bytes.
const MaxScript = 1 << 20

const scriptLimit = time.Hour

// cleanScript undoes what an editor on Windows adds.
func cleanScript(script []byte) ([]byte, error) {
	if len(script) > MaxScript {
		return nil, api.Errorf(api.Usage, "the provisioning script is longer than the limit of %d bytes", MaxScript).
			WithFix("`tart-remote push` large files, and let the script use them")
	}
	if bytes.IndexByte(script, 0) >= 0 {
		return nil, api.Errorf(api.Usage, "the provisioning script contains NUL bytes").WithFix("save it as UTF-8 text")
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(script, []byte("\uFEFF")), []byte("\r\n"), []byte("\n")), nil
}

// runScript runs the user's script, and reports its output line by line.
func (p *Provisioner) runScript(ctx context.Context, script []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, scriptLimit, api.Errorf(api.TimedOut, "your script did not end in %s", scriptLimit))
	defer cancel()
	runner, err := p.scriptRunner(ctx)
	if err != nil {
		return err
	}
	output, sink := io.Pipe()
	reported := make(chan struct{})
	go func() {
		defer close(reported)
		logLines(ctx, output)
	}()
	defer func() {
		sink.Close()
		<-reported
	}()
	process, err := p.Guest.Start(ctx, runner, sink, sink)
	if err != nil {
		return err
	}
	go func() {
		defer process.Stdin.Close()
		_, _ = process.Stdin.Write(script) // Wait reports a broken session
	}()
	code, err := process.Wait(ctx)
	if err == nil && code != 0 {
		return api.Errorf(api.Failed, "your provisioning script ended with exit code %d", code).
			WithFix("its output is above; fix it and run `tart-remote provision` again")
	}
	return err
}

// scriptRunner tells the user's script about the desktop. No setting describes that of an
// attached machine, nor one that may have refused the default size.
func (p *Provisioner) scriptRunner(ctx context.Context) (guest.Script, error) {
	runner := guest.Script{Text: runScriptScript, Args: []string{p.Settings.Display.String()}, KillOnDisconnect: true}
	if p.Attached || p.displayIsDefault() {
		runner.Args = []string{""} // there may be no desktop, and before `provision` a Mac may refuse a capture
		if picture, err := p.capture(ctx); err == nil {
			runner.Args = []string{picture.Screen.String()}
		}
	}
	if !p.Attached || p.Guest.LastSeen().OS == api.Darwin {
		return runner, nil
	}
	display, err := p.Helper.XDisplay(ctx)
	runner.Env = display.Environment()
	return runner, err
}

// logLines splits a line that is longer than the buffer.
func logLines(ctx context.Context, output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		api.Logf(ctx, "%s", line)
	}
}
