package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/results"
	"tart-remote/internal/script"
	"tart-remote/internal/selftest"
	"tart-remote/internal/suite"
	"tart-remote/pkg/api"
	"tart-remote/pkg/remote"
)

func selftestCommands() []command {
	return []command{{
		name:           "selftest",
		summary:        "try every capability on a throwaway VM, and print a table of results",
		ignoresNamedVM: true,
		details: "The VM has a name of its own and is deleted whatever happens. A failure shows its\n" +
			"commands, their output and the versions, ready for a bug report. Some rows are scripts\n" +
			"that drive real apps, and save the evidence of a failure as `test` does. With --host it\n" +
			"also logs out of the host and in again, to see that the guest can still be reached.\n" +
			"With --ssh it drives that machine's desktop instead, which needs --force: it provisions\n" +
			"nothing, and removes what it made. Nobody should use the machine meanwhile.",
		flags: append(upFlags(), waitFlag(""), reportFlag()),
		parse: func(c *cli.Context) (job, error) { return parseUp(selftestJob{report: setting(c, "report")}.run)(c) },
	}}
}

// selftestJob runs the selftest.
type selftestJob struct{ report string }

func checkSelftestRequest(req api.UpRequest) error {
	switch {
	case req.Settings.NoSSH || req.Settings.ISO != "":
		return api.Errorf(api.Usage, "selftest needs a guest with SSH, to read back what it does").
			WithFix("leave out --iso and --no-ssh")
	case req.Settings.SSH != "" && !req.Force:
		return api.Errorf(api.Refused, "selftest would click, type and open apps on the desktop of %s for some minutes", req.Settings.SSH).
			WithFix("if nobody is using that desktop, add --force")
	}
	return nil
}

func (j selftestJob) run(ctx context.Context, s *session, req api.UpRequest) error {
	if err := checkSelftestRequest(req); err != nil {
		return err
	}
	reports, err := openReports(s, "", j.report)
	if err != nil {
		return err
	}
	options := selftest.Options{Up: req, Version: buildDescription(), Play: j.player(*s, &testEvidence{reports: reports})}
	host := s.host()
	if s.hostIsOverSSH() {
		// Other commands may be using the shared link.
		config := s.remoteConfig()
		config.Private = true
		link := remote.Connect(config)
		host, options.LogOut = link, link.Disconnect
		defer func() { _ = link.Disconnect(context.WithoutCancel(ctx)) }() // an idle link ends by itself
	}
	if s.json {
		options.Each = func(row selftest.Row) { api.Logf(ctx, "%s: %s", row.Check, row.Result) }
	} else {
		fmt.Fprint(s.out, selftest.Heading())
		options.Each = func(row selftest.Row) { fmt.Fprint(s.out, printable(row.String())) }
	}
	result := selftest.Run(ctx, host, options)
	var saveErr error
	result.Page, saveErr = reports.write(result.Results(), nil)
	err = report(s, result, func(w io.Writer) error {
		_, err := io.WriteString(w, printable(result.Summary()))
		return err
	})
	if failed := result.Count(selftest.Failed); failed > 0 {
		err = api.Errorf(api.Failed, "%d of the selftest's checks failed", failed).
			WithFix("follow the first failure's fix, or put all of this output in a bug report")
	}
	return errors.Join(cmp.Or(err, context.Cause(ctx)), saveErr)
}

// player runs a row's script as `test` runs a test.
func (j selftestJob) player(s session, evidence *testEvidence) func(context.Context, api.Host, selftest.Script) (results.Attempt, error) {
	return func(ctx context.Context, host api.Host, row selftest.Script) (results.Attempt, error) {
		s.host, s.target = func() api.Host { return host }, row.Target
		loader := &scriptLoader{forTests: true, driver: row.Driver, secrets: secretVariables{}, reader: script.NewReader(row.Vars)}
		commands, err := loader.load(ctx, &s, row.Path)
		if err != nil {
			return results.Attempt{}, err
		}
		return playScript(ctx, &s, commands, playOptions{
			evidencePrefix: evidence.newPrefix(suite.Turn{Name: row.Path}), stepPictures: j.report != "", quiet: true,
		}), nil
	}
}
