package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/evidence"
	"tart-remote/internal/junit"
	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

func doCommands() []command {
	return []command{{
		name: "do", args: "[FILE]", maxArgs: 1,
		summary:      "run a script of commands, one a line, from FILE or stdin",
		notInScripts: true,
		details: "Lines are quoted as in a shell, and \"# \" starts a comment. All are checked before\n" +
			"the first runs. It stops at the first failure, names the line, and saves the screen,\n" +
			"the controls and the logs: with no flag, under failures/ in the state folder.\n\n" + paramsHelp,
		flags: append(scriptFlags(),
			textFlag("junit", "write a JUnit report to `FILE`, and beside it the evidence of a failure"),
			textFlag("report", "write a web page with each step's picture and the evidence of a failure in this `FOLDER`"),
			switchFlag("record", "add a video to the evidence of a failure"),
			driverFlag(),
		),
		parse: func(c *cli.Context) (_ job, err error) {
			j := doJob{file: c.Args().First(), junit: c.String("junit"), report: c.String("report"), record: c.Bool("record")}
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
	file, junit, report string
	record              bool
	loader              *scriptLoader
}

func (j doJob) run(ctx context.Context, s *session) error {
	reports, err := openReports(s, j.junit, j.report)
	if err != nil {
		return err
	}
	defer reports.discard()
	commands, attempt, failure := j.play(ctx, s, playOptions{
		secrets: j.loader.secrets, evidencePrefix: reports.evidencePrefix(""), stepPictures: j.report != "", record: j.record,
	})
	page, err := reports.write(j.asRun(ctx, attempt, failure), func(w io.Writer) error {
		return junit.WriteScript(w, j.asJUnit(commands, attempt, failure))
	})
	if page != "" {
		api.Logf(ctx, "the report is %s", page)
	}
	return errors.Join(failure, err)
}

// play returns no commands if the script is refused.
func (j doJob) play(ctx context.Context, s *session, options playOptions) ([]scriptCommand, results.Attempt, error) {
	commands, err := j.loader.loadOnly(ctx, s, j.file)
	if err != nil {
		evidence.Remove(options.evidencePrefix)
		return nil, results.Attempt{Began: time.Now()}, err
	}
	secrets := secretsOf(s, commands, options.secrets)
	for i := range commands { // the error and JUnit's cases quote them
		commands[i].summary = secrets.Hide(commands[i].summary)
	}
	attempt := playScript(ctx, s, commands, options)
	attempt.Repetition, attempt.Try = 1, 1
	if attempt.Failure != nil {
		logEvidence(ctx, attempt.Failure.Evidence)
		err = commands[failedIndex(commands, attempt)].wrapError(attempt.Failure.Err)
	}
	return commands, attempt, err
}

// asRun describes the script as a run of one test.
func (j doJob) asRun(ctx context.Context, attempt results.Attempt, failure error) results.Run {
	test := results.Test{Name: cmp.Or(j.file, "stdin"), Attempts: []results.Attempt{attempt}}
	run := results.Run{Began: attempt.Began, Took: attempt.Took}
	if failure != nil && (attempt.Failure == nil || ctx.Err() != nil) { // it was refused or interrupted
		test.Attempts, test.Unfinished, run.Stopped = nil, true, api.AsError(cmp.Or(context.Cause(ctx), failure))
	}
	run.Tests = []results.Test{test}
	return run
}

// asJUnit has a test case for each command.
func (j doJob) asJUnit(commands []scriptCommand, attempt results.Attempt, failure error) junit.Script {
	script := junit.Script{Name: filepath.Base(cmp.Or(j.file, "stdin")), Attempt: attempt, Failed: failedIndex(commands, attempt), Err: failure}
	for _, command := range commands {
		place := fmt.Sprintf("line %d", command.place.Outermost().Line)
		if command.place.IncludedAt != nil {
			place += ", " + command.place.String()
		}
		script.Commands = append(script.Commands, place+": "+command.summary)
	}
	return script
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
