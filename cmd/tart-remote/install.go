package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/download"
	"tart-remote/pkg/remote"
	"tart-remote/pkg/remote/install"
)

func installCommands() []command {
	return []command{{
		name:           "install",
		summary:        "put tart-remote in the host's ~/bin, add Tart if a Mac lacks it, and run doctor",
		ignoresNamedVM: true,
		details: "It needs neither Homebrew nor root. A newer tart-remote is kept unless you give --force.\n" +
			"The Tart in ~/Applications is replaced if it does not run, is too old, or is older\nthan --tart-url's.",
		flags: []cli.Flag{
			textFlag("tart-url", "the `URL` of tart.tar.gz on a mirror, which may end in #sha256=SUM", "TART_TART_URL"),
		},
		parse: func(c *cli.Context) (job, error) {
			req := install.Request{Version: version, Force: c.Bool("force")}
			err := parseFlag(c, "tart-url", &req.TartURL, func(text string) (string, error) {
				_, err := download.ParseURL(text)
				return text, err
			})
			return jobFunc(func(ctx context.Context, s *session) error {
				if s.hostIsCluster() {
					return api.Errorf(api.Usage, "a cluster needs nothing installed").WithFix("check it with `tart-remote doctor`")
				}
				setUp := install.Here
				if host, ok := s.host().(*remote.Host); ok {
					setUp = host.Install
				}
				if err := setUp(ctx, req); err != nil {
					return err
				}
				return runDoctor(ctx, s, api.Settings{})
			}), err
		},
	}}
}
