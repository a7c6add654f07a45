package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"tart-remote/internal/selftest"
	"tart-remote/pkg/api"
	"tart-remote/pkg/remote"
)

func selftestCommands() []command {
	return []command{{
		name:           "selftest",
		summary:        "try every capability on a throwaway VM, and print a table of results",
		ignoresNamedVM: true,
		details: "The VM has a name of its own and is deleted whatever happens. A failure shows its\n" +
			"commands, their output and the versions, ready for a bug report. With --host it\n" +
			"also logs out of the host and in again, to see that the guest can still be reached.\n" +
			"With --ssh it tries that machine instead: it provisions nothing, types only into\n" +
			"an editor of its own, and removes what it made. Nobody should use the machine meanwhile.",
		flags: append(upFlags(), waitFlag("")),
		parse: parseUp(runSelftest),
	}}
}

func runSelftest(ctx context.Context, s *session, req api.UpRequest) error {
	if req.Settings.NoSSH || req.Settings.ISO != "" {
		return api.Errorf(api.Usage, "selftest needs a guest with SSH, to read back what it does").
			WithFix("leave out --iso and --no-ssh")
	}
	options := selftest.Options{Up: req, Version: buildDescription()}
	host := s.host()
	if s.hostName != "" {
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
	err := report(s, result, func(w io.Writer) error {
		_, err := io.WriteString(w, printable(result.Summary()))
		return err
	})
	if failed := result.Count(selftest.Failed); failed > 0 {
		return api.Errorf(api.Failed, "%d of the selftest's checks failed", failed).
			WithFix("follow the first failure's fix, or put all of this output in a bug report")
	}
	return cmp.Or(err, context.Cause(ctx))
}
