// Package ssh is the back end for a machine that already runs, and that `ssh
// DESTINATION` reaches. Starting it means attaching it, and stopping it means
// detaching it: the machine itself is never started, stopped or deleted.
package ssh

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/sshclient"
)

// Name is this back end's.
const Name api.Backend = "ssh"

// Backend keeps the names under which machines are attached.
type Backend struct {
	dir string
	// loginRefused is about the one machine that this process supervises.
	loginRefused atomic.Bool
}

var _ interface {
	backend.Backend
	backend.Stopper
	backend.Limited
	backend.Renewer
	backend.ExitExplainer
	backend.CrossPlatform
	backend.Doctor
} = (*Backend)(nil)

// New keeps its files in dir, which is made when first needed.
func New(dir string) *Backend { return &Backend{dir: dir} }

// Name implements backend.Backend.
func (*Backend) Name() api.Backend { return Name }

// Accepts implements backend.Backend.
func (*Backend) Accepts(s api.Settings) bool { return s.SSH != "" }

// Complete implements backend.Backend. There is no default user or password.
func (*Backend) Complete(_ context.Context, spec backend.Spec) (_ backend.Spec, err error) {
	allowed := api.Settings{SSH: spec.SSH, SSHConfig: spec.SSHConfig, XDisplay: spec.XDisplay, CacheDir: spec.CacheDir, Driver: spec.Driver}
	_, others := backend.Overlay(allowed, spec.Settings)
	switch {
	case spec.User != "":
		return spec, api.Errorf(api.Usage, "--user is for VMs: an attached machine's user is the one that ssh would log in as").
			WithFix("leave out --user and TART_USER, and write --ssh USER@NAME")
	case len(others) > 0:
		return spec, errNotForAttached(others[0].Flag)
	case spec.Driver == api.DriverConsole:
		return spec, errNotForAttached("--driver console")
	}
	spec.Driver = cmp.Or(spec.Driver, api.DriverAuto)
	spec.CacheDir, err = api.LocalPath(cmp.Or(spec.CacheDir, api.DefaultCacheDir))
	return spec, cmp.Or(err, sshclient.Request{Host: spec.SSH, SSHConfig: spec.SSHConfig}.Check())
}

func errNotForAttached(flag string) error {
	return api.Errorf(api.Usage, "%s needs a hypervisor, and --ssh attaches a machine that already runs", flag).
		WithFix("leave it out, and unset its TART_ variable if you have set that")
}

// Inspect implements backend.Backend. It does not ask the machine.
func (b *Backend) Inspect(_ context.Context, name api.Name) (backend.Info, error) {
	info := backend.Info{Name: name, State: api.Stopped, Attached: true}
	switch rec, err := b.read(name); {
	case errors.Is(err, fs.ErrNotExist):
		return backend.Info{Name: name, State: api.Absent}, nil
	case err != nil:
		info.Problem = err.Error()
	default:
		info.Name, info.ID, info.MacOS = rec.Name, rec.ID, rec.OS == api.Darwin
		if b.holds(rec.Claim) {
			info.State = api.Running
		}
	}
	return info, nil
}

// List implements backend.Backend.
func (b *Backend) List(ctx context.Context) ([]backend.Info, error) {
	names, err := b.names()
	var infos []backend.Info
	for _, name := range names {
		if info, _ := b.Inspect(ctx, name); info.State != api.Absent {
			infos = append(infos, info)
		}
	}
	return infos, err
}

// Create implements backend.Backend. It only notes the name.
func (b *Backend) Create(_ context.Context, spec backend.Spec) error {
	return b.write(record{Name: spec.Name, ID: spec.ID, Destination: spec.SSH, SSHConfig: spec.SSHConfig})
}

// Start implements backend.Backend.
func (b *Backend) Start(ctx context.Context, spec backend.Spec) error {
	rec, err := b.read(spec.Name)
	if err != nil {
		return err
	}
	rec.useCallersLogin(spec)
	conn := rec.open(spec.Password)
	defer conn.End()
	system, err := conn.System(ctx)
	if err != nil {
		return err
	}
	rec.OS, rec.Arch = system.OS, system.Arch
	return b.claim(ctx, conn, rec, spec)
}

// Connect implements backend.Backend. The host key shows that it is the right
// machine, and the claim that it is still ours.
func (b *Backend) Connect(_ context.Context, spec backend.Spec) (guest.Endpoint, error) {
	rec, err := b.read(spec.Name)
	endpoint := rec.endpoint(spec.Password)
	endpoint.Identity = guest.Identity{
		Script: shellescape.QuoteCommand([]string{"set", "--", string(renewClaim), string(rec.Claim)}) + "\n" + claimScript,
		Check:  func(output string) error { return b.checkStillOurs(rec, parseClaims(output)) },
	}
	return endpoint, err
}

// Stop implements backend.Stopper. A machine that cannot be reached is detached all the same.
func (b *Backend) Stop(ctx context.Context, spec backend.Spec) error {
	rec, err := b.read(spec.Name)
	if err != nil { // which must not stop a deletion
		api.Warnf(ctx, "if the machine was attached, its claim stays, and attaching it again needs --force: %v", err)
	}
	if rec.Claim == "" {
		return nil
	}
	conn := rec.open(spec.Password)
	defer conn.End()
	if err := b.release(ctx, conn, rec); err != nil {
		return err
	}
	api.Logf(ctx, "detached %s; the machine keeps running", rec.Destination)
	return nil
}

// WhyStopped implements backend.ExitExplainer.
func (*Backend) WhyStopped(_ context.Context, spec backend.Spec) error {
	return api.Errorf(api.NotRunning, "another command detached it or took it over, or its claim was removed from the machine").
		WithFix("run `tart-remote vm-up --vm %s`", spec.Name)
}

// Delete implements backend.Backend. It only forgets the name.
func (b *Backend) Delete(_ context.Context, spec backend.Spec) error {
	return os.RemoveAll(b.recordFile(spec.Name))
}

// Pool implements backend.Limited. It orders the callers of this host who spell
// the destination alike. All others meet at the machine's claim.
func (b *Backend) Pool(spec backend.Spec) *backend.Pool {
	if spec.Force {
		return nil
	}
	sum := sha256.Sum256([]byte(spec.SSH + "\n" + spec.SSHConfig))
	return &backend.Pool{
		Name: fmt.Sprintf("ssh-%x", sum[:6]), Slots: 1,
		Full: spec.SSH + " is in use", Limit: "a machine is attached under one name at a time", Fix: inUseFix,
		Running: func(context.Context) ([]api.Name, error) {
			names, err := b.names()
			return slices.DeleteFunc(names, func(name api.Name) bool {
				rec, _ := b.read(name)
				return !b.holds(rec.Claim) || rec.Destination != spec.SSH || rec.SSHConfig != spec.SSHConfig
			}), err
		},
	}
}

// attached returns the record of this very machine, if it is attached now.
func (b *Backend) attached(spec backend.Spec) (record, bool) {
	rec, err := b.read(spec.Name)
	return rec, err == nil && rec.ID == spec.ID && b.holds(rec.Claim)
}

// Platform implements backend.CrossPlatform.
func (b *Backend) Platform(ctx context.Context, spec backend.Spec) (api.Platform, error) {
	if rec, ok := b.attached(spec); ok {
		return api.Platform{OS: rec.OS, Arch: rec.Arch}, nil
	}
	system, err := identify(ctx, spec)
	return system.Platform, err
}

// Diagnose implements backend.Doctor.
func (b *Backend) Diagnose(ctx context.Context, given backend.Spec, _ bool) []api.Finding {
	if given.SSH == "" {
		return nil
	}
	if _, err := b.Complete(ctx, given); err != nil {
		return []api.Finding{{Check: "ssh", Health: api.Doubtful, Detail: "the login was not tried, because the settings are wrong"}}
	}
	if rec, ok := b.attached(given); ok { // the host probes that connection
		return []api.Finding{{Check: "ssh", Health: api.Healthy, Detail: fmt.Sprintf("%s is attached as %s", rec.Destination, rec.Name)}}
	}
	system, err := identify(ctx, given)
	if err != nil {
		return []api.Finding{api.FindingOf("ssh", api.Broken, err)}
	}
	detail := fmt.Sprintf("%s runs %s, and lets %s log in", given.SSH, strings.TrimSpace(system.String()+" "+system.Version), system.User)
	return []api.Finding{{Check: "ssh", Health: api.Healthy, Detail: detail}}
}
