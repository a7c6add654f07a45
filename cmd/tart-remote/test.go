package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/junit"
	"tart-remote/internal/results"
	"tart-remote/internal/suite"
	"tart-remote/pkg/api"
)

const (
	defaultTestTimeout = 30 * time.Minute
	maxJobs            = 64
	maxRetries         = 100
	maxRepeat          = 10_000
)

func testCommands() []command {
	return []command{{
		name: "test", args: "PATH...", minArgs: 1, maxArgs: anyNumber, ignoresNamedVM: true, notInScripts: true,
		summary: "run scripts as tests, each from a clean start, on VMs of their own",
		details: "A folder stands for the " + suite.Extension + " files in and below it whose names do not start with _.\n" +
			"All are checked first. It then queues for a VM as `with` does, runs the set-up, and goes\n" +
			"back to a snapshot of that before each test. On an attached machine nothing is reset,\n" +
			"and the set-up runs before each test. It exits 1 if a test fails.\n\n" + paramsHelp,
		flags: slices.Concat([]cli.Flag{
			textFlag("setup", "start each test from what this `SCRIPT` leaves"),
			withDefault(textFlag("jobs", "run tests on this `NUMBER` of VMs, as far as there are slots"), "1"),
			withDefault(textFlag("retries", "try a failed test again this `NUMBER` of times; if it then passes, it is flaky"), "0"),
			withDefault(textFlag("repeat", "run each test this `NUMBER` of times, all of which must pass"), "1"),
			withDefault(textFlag("test-timeout", "fail a test or the set-up after this `TIME`"), "30m"),
			textFlag("junit", "write a JUnit report to `FILE`"),
			reportFlag(),
			textFlag("artifacts", "save each failure's screenshot, controls and logs in this `FOLDER`", "TART_ARTIFACTS"),
			switchFlag("record", "add a video to each failure's evidence"),
		}, scriptFlags(), leaseFlags()),
		parse: parseTest,
	}}
}

// testJob runs a suite.
type testJob struct {
	paths     []string
	suite     suite.Suite
	loader    *scriptLoader
	provision string
	timeout   time.Duration
	record    bool

	junit, report, artifacts string

	// run sets these.
	scripts  map[string][]scriptCommand
	evidence *testEvidence
	progress *testProgress
}

func parseTest(c *cli.Context) (_ job, err error) {
	j := testJob{
		paths: c.Args().Slice(), suite: suite.Suite{Setup: setting(c, "setup"), Jobs: 1, Repeat: 1},
		provision: setting(c, "provision"), timeout: defaultTestTimeout, record: c.Bool("record"),
		junit: setting(c, "junit"), report: setting(c, "report"), artifacts: setting(c, "artifacts"),
	}
	if slices.ContainsFunc(j.paths, func(path string) bool { return strings.TrimSpace(path) == "" }) {
		return nil, errors.New("a PATH of test is empty")
	}
	if namesStdout(j.junit) {
		return nil, errors.New("--junit needs a file, because stdout has the results")
	}
	if j.loader, err = newScriptLoader(c); err != nil {
		return nil, err
	}
	j.loader.forTests = true
	if err := cmp.Or(
		parseFlag(c, "jobs", &j.suite.Jobs, between(1, maxJobs)),
		parseFlag(c, "retries", &j.suite.Retries, between(0, maxRetries)),
		parseFlag(c, "repeat", &j.suite.Repeat, between(1, maxRepeat)),
		parseFlag(c, "test-timeout", &j.timeout, api.ParseDuration),
	); err != nil {
		return nil, err
	}
	return parseUp(j.run)(c)
}

func (j testJob) run(ctx context.Context, s *session, req api.UpRequest) error {
	silent := *s
	silent.out = io.Discard // stdout has the results
	reports, err := openReports(&silent, j.junit, j.report)
	if err != nil {
		return err
	}
	defer reports.discard()
	save := func(run results.Run) (page string, err error) {
		page, err = reports.write(run, func(w io.Writer) error { return junit.WriteSuite(w, run) })
		if err == nil && reports.junit != nil {
			api.Logf(ctx, "the JUnit report is %s", reports.junit.path)
		}
		return page, err
	}

	j.evidence = &testEvidence{reports: reports}
	if j.evidence.artifacts, err = prepareArtifacts(j.artifacts); err == nil {
		err = j.load(ctx, s)
	}
	if err != nil {
		_, saveErr := save(results.Run{Began: time.Now(), Stopped: api.AsError(err), Tests: []results.Test{{Name: "check the scripts", Unfinished: true}}})
		return errors.Join(err, saveErr)
	}
	j.progress = &testProgress{ctx: ctx, suite: j.suite}
	j.suite.Host, j.suite.Request = s.host(), req
	j.suite.Played = func(turn suite.Turn, attempt results.Attempt) {
		j.progress.played(turn, attempt)
		if attempt.Failure != nil {
			j.evidence.copyToArtifacts(ctx, turn, attempt.Failure.Evidence.Files)
		}
	}
	j.suite.Play = func(ctx context.Context, turn suite.Turn) results.Attempt { return j.play(ctx, *s, turn) }
	run := j.suite.Run(ctx)
	page, saveErr := save(run)
	return errors.Join(verdict(run), saveErr, printResults(s, run, page))
}

// load finds the tests, and checks every file.
func (j *testJob) load(ctx context.Context, s *session) (err error) {
	if j.suite.ProvisionScript, err = readProvisionScript(j.provision); err != nil {
		return err
	}
	if j.suite.Tests, err = suite.Find(j.paths, j.suite.Setup); err != nil {
		return err
	}
	j.scripts = map[string][]scriptCommand{}
	if setup := j.suite.Setup; setup != "" {
		if j.scripts[setup], err = j.loader.loadSetup(ctx, s, setup); err != nil {
			return err
		}
	}
	for _, file := range j.suite.Tests {
		if j.scripts[file], err = j.loader.load(ctx, s, file); err != nil {
			return err
		}
	}
	return j.loader.checkVarsWereUsed()
}

func (j testJob) play(ctx context.Context, s session, turn suite.Turn) results.Attempt {
	var commands []scriptCommand
	for _, file := range turn.Scripts {
		commands = append(commands, j.scripts[file]...)
	}
	onStep, ended := j.progress.follow(turn)
	defer ended()
	s.target = turn.Target
	return playScript(ctx, &s, commands, playOptions{
		secrets: j.loader.secrets, evidencePrefix: j.evidence.newPrefix(turn), timeout: j.timeout,
		stepPictures: j.report != "", record: j.record, quiet: true, onStep: onStep,
	})
}

// verdict is nil only if every test ran, and passed or was saved by a retry.
func verdict(run results.Run) error {
	failed := 0
	for _, test := range run.Tests {
		if test.FailsRun() {
			failed++
		}
	}
	switch {
	case run.Stopped != nil && failed > 0:
		return api.Errorf(api.Failed, "the run stopped early: %w", run.Stopped)
	case run.Stopped != nil:
		return run.Stopped
	case failed > 0:
		return api.Errorf(api.Failed, "%d of %s failed", failed, countOf(len(run.Tests), "test"))
	}
	return nil
}
