package provision

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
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
	//go:embed scripts/linux-display.sh
	linuxDisplayScript string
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

func (p *Provisioner) linuxDisplayStep() step {
	return step{name: displayStep, run: p.setLinuxDisplaySize, optional: p.displayIsDefault()}
}

// setLinuxDisplaySize asks the drivers first, so a display that is right needs no xrandr.
func (p *Provisioner) setLinuxDisplaySize(ctx context.Context) error {
	want := p.wantedDisplay()
	if shot, err := p.capture(ctx); err == nil && shot.Screen == want {
		return nil
	}
	if p.Desktop.Recording() {
		return p.keepSizeForRecording(ctx)
	}
	output, err := p.runInLinuxSession(ctx, linuxDisplayScript, strconv.Itoa(want.Width), strconv.Itoa(want.Height))
	if err != nil {
		return p.withDisplayFix(fmt.Errorf("cannot set the display to %s: %w", want, scriptError(output, err)))
	}
	return p.awaitDisplay(ctx, func(ctx context.Context) error {
		// The script has checked X's own size. A guest that cannot be captured is reported by
		// whatever needs a capture.
		if shot, err := p.capture(ctx); err == nil && shot.Screen != want {
			return fmt.Errorf("a screenshot is %s", shot.Screen)
		}
		return ctx.Err()
	})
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
	if p.SizesDisplay {
		return append([]step{p.linuxDisplayStep()}, p.linuxDesktopSteps()...), nil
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
