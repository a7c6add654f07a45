package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
)

// The files that `trace stop` writes.
const (
	traceScript = "replay.txt"
	tracePage   = "trace.html"
)

func traceCommands() []command {
	return []command{{
		name: "trace", args: "start, or stop DIR", minArgs: 1, maxArgs: 2, parse: parseTrace,
		summary:     "record what is done to the VM, as a script and a web page",
		checkInTest: notInTests("trace", "give `tart-remote test` --report DIR for the steps and their pictures, and --record for a video"),
		details: "stop writes DIR/" + traceScript + ", a script for `do`, and DIR/" + tracePage + ", a page with each\n" +
			"step and its picture. It replaces those files only with --force, which here does not\n" +
			"override the VM's owner.",
	}}
}

func parseTrace(c *cli.Context) (job, error) {
	verb, err := api.ParseChoice("the first argument", c.Args().First(), "start", "stop")
	dir := c.Args().Get(1)
	switch {
	case err != nil:
		return nil, err
	case verb == "start" && c.NArg() > 1:
		return nil, errors.New("trace start takes no folder; trace stop does")
	case verb == "start":
		return jobFunc(func(ctx context.Context, s *session) error { return s.machine().StartTrace(ctx) }), nil
	case dir == "" || dir == "-":
		return nil, errors.New("trace stop needs a folder for the script and the page")
	}
	return jobFunc(func(ctx context.Context, s *session) error { return stopTrace(ctx, s, dir) }), nil
}

func stopTrace(ctx context.Context, s *session, dir string) error {
	scriptFile, err := openTraceFile(s, dir, traceScript)
	if err != nil {
		return err
	}
	defer scriptFile.discard()
	pageFile, err := openTraceFile(s, dir, tracePage)
	if err != nil {
		return err
	}
	defer pageFile.discard()

	writer, err := trace.NewWriter(s.target.VM, scriptFile, pageFile)
	if err != nil {
		return err
	}
	writer.Dir = filepath.Dir(scriptFile.path)
	target := s.target
	target.Force = false // it is about the files
	machine := s.host().Machine(target)
	saved, err := trace.Download(ctx, machine, writer.Add)
	if api.Refused.Is(err) && s.target.Force {
		return api.AsError(err).WithFix("if it is yours, give --owner: here --force only replaces files")
	} else if err != nil {
		return err
	}
	if writer.Omitted > 0 {
		api.Warnf(ctx, "the script cannot repeat all that was done; its comments say what is left out")
	}
	if lines := writer.Fragile; len(lines) > 0 {
		api.Warnf(ctx, "%s has %s, which may act on something else once the screen differs; the comments say why", traceScript, countLines("fragile", lines))
	}
	if lines := writer.Unwritten; len(lines) > 0 {
		api.Warnf(ctx, "%s has %s; `do` refuses it until each has a locator in place of its ref", traceScript, countLines("FIXME", lines))
	}
	for _, finish := range []func() error{writer.Close, scriptFile.commit, pageFile.commit} {
		if err := finish(); err != nil {
			return fmt.Errorf("the trace is still running, because it could not be saved: %w", err)
		}
	}
	return machine.EndTrace(ctx, saved)
}

// countLines gives "2 fragile lines (4, 9)".
func countLines(kind string, lines []int) string {
	const most = 20
	var numbers []string
	for _, line := range lines[:min(len(lines), most)] {
		numbers = append(numbers, strconv.Itoa(line))
	}
	switch {
	case len(lines) == 1:
		return fmt.Sprintf("1 %s line (line %d)", kind, lines[0])
	case len(lines) > most:
		numbers = append(numbers, "…")
	}
	return fmt.Sprintf("%d %s lines (lines %s)", len(lines), kind, strings.Join(numbers, ", "))
}

// openTraceFile does not overwrite a script that may have been edited since it was written.
func openTraceFile(s *session, dir, name string) (*output, error) {
	name = filepath.Join(dir, name)
	path, err := s.outputPath(name)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(path); err == nil && !s.target.Force {
		return nil, api.Errorf(api.Failed, "%s exists, so the trace is still running", path).
			WithFix("name another folder, or add --force to replace it")
	}
	return s.openOutput(name)
}
