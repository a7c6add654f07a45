package provision

import (
	"context"
	_ "embed"
	"regexp"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

var (
	//go:embed scripts/open-mac.sh
	openMacScript string
	//go:embed scripts/open-linux.sh
	openLinuxScript string

	urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
)

// Open launches an app, or opens a file or URL, in the GUI session. A bare name
// is an app's before it is a file's, and a file that exists is not a URL.
func (p *Provisioner) Open(ctx context.Context, target string) error {
	if strings.TrimSpace(target) == "" {
		return api.Errorf(api.Usage, "there is nothing to open").WithFix("name an app, a file in the guest or a URL")
	}
	system, err := p.Guest.System(ctx)
	if err != nil {
		return err
	}
	args := []string{"name", target}
	switch {
	case urlScheme.MatchString(target):
		args = []string{"url", target}
	case strings.HasPrefix(target+"/", "~/"):
		args = []string{"path", system.Home + target[1:]}
	case strings.Contains(target, "/"):
		args = []string{"path", target}
	}
	if system.OS == api.Darwin {
		err = scriptError(p.Guest.Run(ctx, guest.Script{Text: openMacScript, Args: args}))
	} else {
		err = scriptError(p.runInLinuxSession(ctx, openLinuxScript, args...))
	}
	if err != nil {
		return api.Errorf(api.AsError(err).Kind, "cannot open %q: %w", target, err)
	}
	return nil
}
