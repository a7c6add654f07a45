package machine

import (
	"context"

	"tart-remote/pkg/desktop/recorder"
	"tart-remote/pkg/desktop/stock"
)

// HasRecordingInGuest reports whether the guest of the VM whose Config.Dir is dir
// may hold a recording that the host has no copy of.
func HasRecordingInGuest(dir string) bool { return stock.HasRecording(dir) }

// SaveRecording ends a recording that the guest holds, and moves it to the host.
func (m *Machine) SaveRecording(ctx context.Context) error {
	if inGuest, ok := m.recorder.(*stock.Recorder); ok {
		return inGuest.MoveToHost(ctx)
	}
	return nil
}

// resumeRecording continues an earlier supervisor's recording. One that a macOS guest
// made has ended with that supervisor's connection.
func (m *Machine) resumeRecording() {
	if onHost, ok := m.recorder.(*recorder.Recorder); ok {
		onHost.Resume()
	}
}
