package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/internal/agent"
	"tart-remote/pkg/api"
)

// reportRun prints the answer, or says why there is none and how to go on. failure is that of the work.
func reportRun(ctx context.Context, s *session, run *agent.Run, failure error) error {
	status := run.Status()
	if status.Turns > 0 {
		api.Logf(ctx, "%s, %d tokens in (%d cached) and %d out, in %s", countOf(status.Turns, "turn"),
			status.Tokens.Input, status.Tokens.Cached, status.Tokens.Output, status.Seconds.Duration())
	}
	printing := report(s, status, func(w io.Writer) error {
		if status.State != agent.Done {
			return nil
		}
		return printLine(stdoutPipe{w}, printable(status.Answer))
	})
	resume, deadline := s.resumeCommand(status.ID), ""
	if kept := run.KeptFor(); kept > 0 {
		deadline = fmt.Sprintf("; its VM %s is kept for %s", status.VM, kept)
	}
	switch {
	case status.State == agent.Done:
		return printing
	case status.State == agent.GaveUp:
		return api.Errorf(api.Failed, "the model gave up: %s", status.Error)
	case status.State == agent.Failed, status.State == agent.Cancelled:
		return cmp.Or(failure, errors.New(status.Error))
	case ctx.Err() != nil:
		api.Logf(ctx, "interrupted; go on with `%s`%s", resume, deadline)
		return context.Cause(ctx)
	case failure != nil:
		return api.AsError(failure).WithFix("%s%s", then(api.AsError(failure).Fix, "go on with `"+resume+"`"), deadline)
	}
	return api.Errorf(api.Paused, "%s", describePause(*status.Pause)).WithFix("%s%s", howToResume(*status.Pause, resume), deadline)
}

func describePause(pause agent.Pause) string {
	if pause.Reason == agent.Question {
		// Indented, so that the model's words cannot pass for ours.
		return "the model asks:\n  | " + strings.ReplaceAll(pause.Message, "\n", "\n  | ")
	}
	return pause.Message
}

func howToResume(pause agent.Pause, resume string) string {
	switch pause.Reason {
	case agent.Approval:
		return fmt.Sprintf("to allow it, run `%s --approve --pause %d`; or give --deny, or --reply TEXT", resume, pause.Number)
	case agent.Question:
		return fmt.Sprintf("run `%s --reply TEXT`; or give --approve for yes, or --deny for no", resume)
	case agent.OverBudget:
		return fmt.Sprintf("to give it as much again, run `%s`", resume)
	}
	return then(pause.Fix, "go on with `"+resume+"`")
}

func then(first, second string) string {
	if first == "" {
		return second
	}
	return first + "; then " + second
}

// resumeCommand works in any folder and any shell. The journal has the host and the VM.
func (s *session) resumeCommand(id agent.ID) string {
	words := []string{programName, "run", "--resume", string(id)}
	if usual, _ := api.LocalPath(api.DefaultStateDir); s.stateDir != usual {
		words = append(words, "--state-dir", s.stateDir)
	}
	if s.target.Force {
		words = append(words, "--force")
	}
	return shellescape.QuoteCommand(words)
}

func listRuns(ctx context.Context, s *session) error {
	runs, err := agent.StoreIn(s.stateDir).List(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"ID", "STATE", "IDLE", "TURNS", "TOKENS", "VM", "MODEL", "TASK"}}
	for _, run := range runs {
		state := string(run.State)
		if run.Pause != nil {
			state += " (" + string(run.Pause.Reason) + ")"
		}
		rows = append(rows, []string{string(run.ID), state, roughly(time.Since(run.Updated)), strconv.Itoa(run.Turns),
			strconv.Itoa(run.Tokens.Input + run.Tokens.Output), string(run.VM), run.Model, fmt.Sprintf("%.60s", oneLine(run.Task))})
	}
	return report(s, neverNil(runs), func(w io.Writer) error { return printTable(w, rows) })
}
