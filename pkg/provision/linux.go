package provision

import (
	"context"
	_ "embed"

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

// awaitLinuxDesktop waits for X and its window manager, if they are coming.
func (p *Provisioner) awaitLinuxDesktop(ctx context.Context) (present bool, err error) {
	const fix = "look at `tart-remote screenshot`, and at the X server's log with `tart-remote guest`"
	err = await(ctx, "the guest's desktop", fix, func(ctx context.Context) error {
		output, err := p.runInLinuxSession(ctx, linuxDesktopScript)
		present = output.Text() != "none"
		return scriptError(output, err)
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
