// Package provision holds the named steps that make a guest ready for GUI
// tests. Each step looks before it changes anything, so all are safe to repeat.
// The code that runs in the guest is under scripts/, and keeps to what macOS's
// sh and BSD tools have.
package provision

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/helper/protocol"
	"tart-remote/pkg/guest"
)

// Desktop is what provisioning needs of a guest's desktop.
type Desktop interface {
	Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error
	// Prove tests again that some driver has the ability.
	Prove(ctx context.Context, ability api.Ability) error
	// Reset forgets what has been proved.
	Reset()
	// Recording reports whether a video is being made.
	Recording() bool
}

// Helper is what provisioning needs of the helper on an attached machine.
type Helper interface {
	Running() bool
	CheckSession(ctx context.Context) error
	XDisplay(ctx context.Context) (protocol.XDisplay, error)
	EnableAccessibility(ctx context.Context) (changed bool, err error)
}

// Config names the guest to provision.
type Config struct {
	Guest    *guest.Conn
	Desktop  Desktop
	Helper   Helper
	Settings api.Settings
	// Attached marks someone's real machine, on which only Provision and
	// SetPermission may write permissions or preferences.
	Attached bool
	// SizesDisplay says that nothing but the guest can give the display its size.
	// Settings.Display must then be reached. If that is zero, the default size is only tried.
	SizesDisplay bool
}

// Provisioner sets up one running guest.
type Provisioner struct {
	Config
	// lock lets one caller at a time change the guest.
	lock chan struct{}
	// desktopSeen is set once a capture has shown a desktop. After that, a screen of
	// one colour comes from an app.
	desktopSeen atomic.Bool
}

// New makes a Provisioner.
func New(config Config) *Provisioner {
	return &Provisioner{Config: config, lock: make(chan struct{}, 1)}
}

// step is one named part of provisioning.
type step struct {
	name string
	run  func(context.Context) error
	// optional makes a failure a warning.
	optional bool
}

// waitLimit bounds a wait whose caller has set no deadline.
const waitLimit = 3 * time.Minute

// Prepare returns once the desktop is usable, or at once if the guest has none.
// If ctx's deadline passes first, the error names the check that is stuck. An
// attached machine is only checked, once.
func (p *Provisioner) Prepare(ctx context.Context) error {
	system, err := p.Guest.System(ctx)
	if err != nil {
		return err
	}
	if p.Attached {
		return p.checkAttached(ctx, system)
	}
	if system.OS != api.Darwin {
		if present, err := p.awaitLinuxDesktop(ctx); err != nil || !present || !p.SizesDisplay {
			return err
		}
		return p.runSteps(ctx, []step{p.linuxDisplayStep()}, func(step) {})
	}
	return p.runSteps(ctx, mac{p, system}.bootSteps(), func(step) {})
}

// Provision makes the guest ready for GUI tests. It succeeds only if a capture
// and an input have been shown to work, where there is a desktop.
func (p *Provisioner) Provision(ctx context.Context, req api.ProvisionRequest) error {
	script, err := cleanScript(req.Script)
	if err != nil {
		return err
	}
	system, err := p.Guest.System(ctx)
	if err != nil {
		return err
	}
	var steps []step
	switch {
	case req.ScriptOnly:
	case p.Attached:
		steps = p.attachedSteps(system)
	case system.OS == api.Darwin:
		steps = mac{p, system}.allSteps()
	default:
		if steps, err = p.linuxSteps(ctx); err != nil {
			return err
		}
	}
	announce := func(s step) { api.Logf(ctx, "provision: %s", s.name) }
	if err := p.runSteps(ctx, steps, announce); err != nil || len(script) == 0 {
		return err
	}
	// The script can take long, and so does not hold the lock.
	announce(step{name: "your script"})
	return p.runScript(ctx, script)
}

func (p *Provisioner) runSteps(ctx context.Context, steps []step, announce func(step)) error {
	select {
	case p.lock <- struct{}{}:
		defer func() { <-p.lock }()
	case <-ctx.Done():
		return api.Errorf(api.AsError(ctx.Err()).Kind, "another caller is still setting the guest up: %w", context.Cause(ctx))
	}
	for _, s := range steps {
		announce(s)
		err := s.run(ctx)
		switch {
		case err == nil:
		case s.optional && ctx.Err() == nil && !errors.Is(err, guest.ErrLost):
			api.Warn(ctx, api.Errorf(api.Failed, "the step %q failed: %w", s.name, err))
		default:
			return api.Errorf(api.AsError(err).Kind, "the step %q failed: %w", s.name, err)
		}
	}
	return nil
}

// scriptStep runs a script that prints a line for each thing that it changes.
func (p *Provisioner) scriptStep(script guest.Script) func(context.Context) error {
	return func(ctx context.Context) error {
		output, err := p.Guest.Run(ctx, script)
		p.reportChanges(ctx, output.Text())
		return p.explainSudo(output, scriptError(output, err))
	}
}

// explainSudo gives a fix to the error of a root script that sudo did not run.
func (p *Provisioner) explainSudo(output guest.Output, err error) error {
	if err == nil || !p.Attached {
		return err
	}
	const fix = "set TART_PASS to the user's password, run `tart-remote vm-up` again, and repeat this command"
	switch {
	case strings.Contains(output.Stderr, "incorrect password"):
		return api.Errorf(api.Failed, "sudo on the machine refused the password in TART_PASS").WithFix(fix)
	case strings.Contains(output.Stderr, "a password is required"):
		return api.Errorf(api.Failed, "sudo on the machine needs a password, and none was given").WithFix(fix)
	case strings.Contains(output.Stderr, "is not in the sudoers file"), strings.Contains(output.Stderr, "is not allowed to"):
		return api.Errorf(api.Failed, "the machine's user may not use sudo").WithFix("make that user an administrator, and repeat this command")
	}
	return err
}

// run runs a script whose output does not matter.
func (p *Provisioner) run(ctx context.Context, text string, args ...string) error {
	_, err := p.Guest.Run(ctx, guest.Script{Text: text, Args: args})
	return err
}

// scriptError is the error of a script that explains its own failures.
func scriptError(output guest.Output, err error) error {
	if _, ended := errors.AsType[*guest.ExitError](err); ended && output.Stderr != "" {
		return errors.New(strings.TrimSpace(output.Stderr))
	}
	return err
}
