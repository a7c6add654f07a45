package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/desktop"
)

func doCommands() []command {
	return []command{{
		name: "do", args: "[FILE]", maxArgs: 1,
		summary: "run a script of commands, one a line, from FILE or stdin",
		details: "Lines are quoted as in a shell, but nothing is expanded; \"# \" starts a comment. All\n" +
			"are checked before the first runs. It stops at the first failure, and names the line.",
		flags: append(scriptFlags(), textFlag("junit", "write a JUnit report to `FILE`, and beside it a screenshot of a failure"), driverFlag()),
		parse: func(c *cli.Context) (_ job, err error) {
			j := doJob{file: c.Args().First(), junit: c.String("junit")}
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
	loader      *scriptLoader
}

func (j doJob) run(ctx context.Context, s *session) error {
	var report *output
	if j.junit != "" {
		var err error
		if report, err = openReport(s, j.junit); err != nil {
			return err
		}
		defer report.discard()
	}
	run := scriptRun{began: time.Now(), failed: -1}
	var err error
	if run.commands, err = j.loader.loadOnly(ctx, s, j.file); err == nil {
		err = run.play(ctx, s)
	}
	if report == nil {
		return err
	}
	return errors.Join(err, writeJUnit(ctx, s, report, j.file, run, err))
}

// scriptRun is a script, and how far it got.
type scriptRun struct {
	commands []scriptCommand
	began    time.Time
	// took has the time of each command that passed.
	took []time.Duration
	// failed is the index of the command that failed, or -1.
	failed    int
	lastEnded time.Time
}

func (r *scriptRun) play(ctx context.Context, s *session) error {
	r.lastEnded = time.Now()
	for len(r.took) < len(r.commands) {
		next := len(r.took)
		offset, err := r.playFrom(ctx, s, r.commands[next:])
		if err != nil {
			r.failed = next + offset
			return r.commands[r.failed].wrapError(err)
		}
	}
	return nil
}

// playFrom runs the first command, and those that can be sent in one batch with it. An error
// comes with the index of the command that it belongs to.
func (r *scriptRun) playFrom(ctx context.Context, s *session, commands []scriptCommand) (int, error) {
	own := *s
	own.in = strings.NewReader("") // no command may read the script from stdin
	own.dir = commands[0].dir
	own.json = s.json || commands[0].json
	own.target.Force = s.target.Force || commands[0].force
	if batch := batchOf(commands); len(batch) > 0 {
		return performJobs(ctx, &own, batch, r.markPassed)
	}
	err := commands[0].job.run(ctx, &own)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return 0, fmt.Errorf("the command ended with exit code %d", int(status))
	} else if err == nil {
		r.markPassed()
	}
	return 0, err
}

func (r *scriptRun) markPassed() {
	now := time.Now()
	r.took, r.lastEnded = append(r.took, now.Sub(r.lastEnded)), now
}

// batchOf is the leading commands that are steps with the same settings.
func batchOf(commands []scriptCommand) []stepJob {
	var batch []stepJob
	for _, c := range commands[:min(len(commands), desktop.MaxSteps/2)] {
		step, isStep := c.job.(stepJob)
		if !isStep || c.json != commands[0].json || c.force != commands[0].force || len(batch) > 0 && step.driver != batch[0].driver {
			break
		}
		batch = append(batch, step)
	}
	return batch
}
