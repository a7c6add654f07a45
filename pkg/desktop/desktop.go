// Package desktop turns a guest's drivers into its screen, pointer, keys,
// elements and video. It picks the best driver that works, checks input whole
// before any is sent, and keeps callers from interleaving.
package desktop

import (
	"context"

	"tart-remote/pkg/api"
)

// Config is what a guest has to offer.
type Config struct {
	// Drivers are in order, the best first.
	Drivers []Driver
	// Only, unless empty or auto, is the one driver to use.
	Only     api.DriverName
	Reader   Reader
	Recorder Recorder
}

// Desktop is one guest's desktop.
type Desktop struct {
	api.Desktop
	api.Video
	api.Viewing
}

// New makes a Desktop. It does not reach the guest yet.
func New(Config) *Desktop { return &Desktop{} }

// Choices names the driver of each ability that has been used.
func (d *Desktop) Choices() []api.DriverChoice { return nil }

// Prove shows that some driver has an ability now.
func (d *Desktop) Prove(context.Context, api.Ability) error {
	return api.Errorf(api.Failed, "the desktop is not built yet")
}

// Reset forgets proofs, demotions and refs.
func (d *Desktop) Reset() {}

// Recording reports whether a video is being recorded.
func (d *Desktop) Recording() bool { return false }

// Close lets go of the guest.
func (d *Desktop) Close() error { return nil }
