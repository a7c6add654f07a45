package provision

import (
	"context"
	_ "embed"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/helper/protocol"
	"tart-remote/pkg/guest"
)

var (
	//go:embed scripts/linux-session.sh
	linuxSession string
	//go:embed scripts/linux-desktop.sh
	linuxDesktopScript string
	//go:embed scripts/linux-screen-saver.sh
	linuxScreenSaverScript string
)

// runInLinuxSession runs a script that can call join_session. Someone's own machine may
// have several displays, and processes left from earlier logins, so there the helper's is used.
func (p *Provisioner) runInLinuxSession(ctx context.Context, script string, args ...string) (output guest.Output, err error) {
	var display protocol.XDisplay
	if p.Attached {
		if display, err = p.Helper.XDisplay(ctx); err != nil {
			return output, err
		}
	}
	return p.Guest.Run(ctx, guest.Script{Text: linuxSession + script, Args: append([]string{display.Name, display.Authority}, args...)})
}

func (p *Provisioner) disableScreenSaver(ctx context.Context) error {
	output, err := p.runInLinuxSession(ctx, linuxScreenSaverScript)
	p.reportChanges(ctx, output.Text())
	return scriptError(output, err)
}

// restartLimit is how long a desktop that has ended gets to start again.
const restartLimit = time.Minute

// awaitLinuxDesktop waits for X and its window manager, if they are coming.
func (p *Provisioner) awaitLinuxDesktop(ctx context.Context) (present bool, err error) {
	const fix = "look at `tart-remote screenshot`, and at the X server's log with `tart-remote guest`"
	ended := api.Errorf(api.Failed, "its display server has ended").
		WithFix("%s; `tart-remote vm-down` and `tart-remote vm-up` restart the guest", fix)
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	notEnded := time.Now()
	err = await(ctx, "the guest's desktop", fix, func(ctx context.Context) error {
		output, err := p.runInLinuxSession(ctx, linuxDesktopScript)
		if output.Text() != "ended" {
			present, notEnded = output.Text() != "none", time.Now()
			return scriptError(output, err)
		}
		if time.Since(notEnded) > restartLimit {
			giveUp(ended)
		}
		return ended
	})
	return present, err
}

func (p *Provisioner) linuxSteps(ctx context.Context) ([]step, error) {
	if present, err := p.awaitLinuxDesktop(ctx); err != nil || !present {
		return nil, err
	}
	return p.linuxDesktopSteps(), nil
}

func (p *Provisioner) linuxDesktopSteps() []step {
	return []step{
		{name: "no screen saver", optional: true, run: p.disableScreenSaver},
		{name: "capture", run: func(ctx context.Context) error {
			_, err := p.capture(ctx) // a bare window manager's screen is all one colour
			return err
		}},
		{name: "input", run: p.proveInput},
	}
}
