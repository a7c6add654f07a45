// Package provision holds the named steps that make a guest ready for GUI tests.
package provision

import (
	"context"
	"errors"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// Desktop is what provisioning needs of a guest's desktop.
type Desktop interface {
	Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error
	// Prove shows that some driver has the ability.
	Prove(ctx context.Context, ability api.Ability) error
	// Reset forgets what has been proved.
	Reset()
}

// Config names the guest to provision.
type Config struct {
	Guest    *guest.Conn
	Desktop  Desktop
	Settings api.Settings
}

// Provisioner sets up one guest.
type Provisioner struct{ config Config }

// New makes a Provisioner.
func New(config Config) *Provisioner { return &Provisioner{config: config} }

// Prepare returns once the desktop is usable.
func (p *Provisioner) Prepare(ctx context.Context) error {
	_, err := p.config.Guest.System(ctx)
	return err
}

// Provision makes the guest ready for GUI tests.
func (*Provisioner) Provision(context.Context, api.ProvisionRequest) error {
	return errors.ErrUnsupported
}

// SetPermission changes one TCC entry of an app.
func (*Provisioner) SetPermission(context.Context, api.PermissionChange) error {
	return errors.ErrUnsupported
}

// Open launches an app, or opens a file or URL.
func (*Provisioner) Open(context.Context, string) error { return errors.ErrUnsupported }
