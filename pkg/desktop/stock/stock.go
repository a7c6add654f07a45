// Package stock drives a macOS desktop with screencapture, cliclick, pbcopy and osascript.
package stock

import (
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/guest"
)

// Driver is the stock tools' driver.
type Driver struct {
	desktop.Driver
	desktop.Screen
	desktop.Pointer
	desktop.Keyboard
	desktop.Clipboard
	desktop.Limited
}

// New makes a Driver.
func New(*guest.Conn) *Driver { return &Driver{} }

// NewReader reads text with Vision.
func NewReader(*guest.Conn) desktop.Reader { return nil }

// NewRecorder records with screencapture.
func NewRecorder(*guest.Conn) desktop.Recorder { return nil }
