package provision

import (
	"context"
	"errors"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

const (
	displayStep = "display size"
	// resizeLimit is how long a display may take to show its new size.
	resizeLimit = 20 * time.Second
)

// displayIsDefault reports that the guest sets a size which nobody asked for, and so may lack.
func (p *Provisioner) displayIsDefault() bool {
	return p.SizesDisplay && p.Settings.Display == (api.Size{})
}

// wantedDisplay is zero if any size will do.
func (p *Provisioner) wantedDisplay() api.Size {
	if p.displayIsDefault() {
		return api.Size{Width: api.DefaultWidth, Height: api.DefaultHeight}
	}
	return p.Settings.Display
}

func (p *Provisioner) displayFix() string {
	if !p.SizesDisplay {
		return "make the VM with another TART_DISPLAY"
	}
	return "make the VM with a TART_DISPLAY that the display offers, or from an image whose own display setting is " + p.wantedDisplay().String()
}

func (p *Provisioner) withDisplayFix(err error) error {
	if errors.Is(err, guest.ErrLost) {
		return err
	}
	return api.AsError(err).WithFix("%s", p.displayFix())
}

// keepSizeForRecording is the outcome of the step when a change of size would spoil a video.
func (p *Provisioner) keepSizeForRecording(ctx context.Context) error {
	err := api.Errorf(api.Failed, "the display is not %s, and stays so while a recording runs", p.wantedDisplay())
	if p.SizesDisplay {
		return err.WithFix("run `tart-remote record stop OUT`, and repeat this command")
	}
	api.Warn(ctx, err)
	return nil
}

func (p *Provisioner) awaitDisplay(ctx context.Context, hasSize func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, resizeLimit)
	defer cancel()
	return await(ctx, "the display to become "+p.wantedDisplay().String(), p.displayFix(), hasSize)
}
