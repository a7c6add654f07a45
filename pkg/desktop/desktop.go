// Package desktop turns a guest's drivers into its screen, pointer, keys,
// elements and video. It picks the best driver that works, checks input whole
// before any is sent, and keeps callers from interleaving.
package desktop

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
	"tart-remote/pkg/desktop/risk"
)

// Config lists a guest's drivers and tools.
type Config struct {
	// Drivers are in order, the best first.
	Drivers []Driver
	// Only, unless empty or auto, is the one driver to use.
	Only api.DriverName
	// Reader and Recorder may be nil.
	Reader   Reader
	Recorder Recorder
	// MacOS says that shortcuts and file dialogs are those of macOS.
	MacOS bool
	// Files may be nil, for a guest that has no SSH.
	Files Files
	// RefsFile keeps a ref's number from being given again after a restart.
	RefsFile string
	// BeforeInput, unless nil, is called right before each step of input that does
	// not come from a viewer. Its error fails the step, and nothing is sent.
	BeforeInput func(context.Context) error
}

// Desktop is one guest's desktop. It is safe to use from several goroutines.
type Desktop struct {
	videoRecorder

	config    Config
	drivers   *driverSet
	inputLock *inputLock
	encoder   *picture.Encoder
	refs      refs
	ocr       ocrCache
	feed      feed
	patcher   patcher
	// lastSender sent the last input. The input lock guards it.
	lastSender Driver
	// The input lock guards lastPress too.
	lastPress lastPress
	// typedLine is what a guarded Return would enter in a terminal. The input lock protects it.
	typedLine risk.TypedLine
	// shown is the fingerprint of the last screenshot of the whole screen.
	shown  atomic.Uint64
	agents activity
	// lastScene is what showed before the last input of a trace.
	lastScene atomic.Pointer[scene]

	// life is the context of background work, and ends with Close.
	life context.Context
	end  context.CancelFunc
}

var (
	_ api.Desktop = (*Desktop)(nil)
	_ api.Video   = (*Desktop)(nil)
	_ api.Viewing = (*Desktop)(nil)
)

// New makes a Desktop. It does not connect to the guest yet.
func New(config Config) *Desktop {
	d := &Desktop{config: config, inputLock: newInputLock(), encoder: picture.NewEncoder()}
	d.life, d.end = context.WithCancel(context.Background())
	d.patcher.encoder = picture.NewEncoder()
	d.drivers = newDriverSet(config, d.inputLock)
	d.recorder, d.inUse, d.refs.file = config.Recorder, make(chan struct{}, 1), config.RefsFile
	return d
}

// Choices names the driver of each ability that has been used.
func (d *Desktop) Choices() []api.DriverChoice { return d.drivers.choices() }

// Prove checks that some driver has an ability now, ignoring earlier results.
func (d *Desktop) Prove(ctx context.Context, ability api.Ability) error {
	d.drivers.forget(ability)
	_, err := d.drivers.pick(ctx, need{ability: ability})
	return err
}

// Reset forgets the drivers' states and the refs, for a guest that has changed.
func (d *Desktop) Reset() {
	for _, ability := range abilities() {
		d.drivers.forget(ability)
	}
	d.refs.forget()
}

// Close disconnects the drivers. A recording is kept.
func (d *Desktop) Close() error {
	d.end()
	d.drivers.retries.Wait()
	var failures []error
	if recorder, ok := d.recorder.(io.Closer); ok {
		failures = append(failures, recorder.Close())
	}
	for _, driver := range d.config.Drivers {
		failures = append(failures, driver.Close())
	}
	return errors.Join(failures...)
}

// Clipboard reads the guest's clipboard.
func (d *Desktop) Clipboard(ctx context.Context) (string, error) {
	defer d.drivers.retryDemoted(d.life)
	// Typing may use the clipboard for a moment, so wait until it has finished.
	turn, err := d.inputLock.acquireIgnoringControl(ctx)
	if err != nil {
		return "", err
	}
	defer turn.end()
	return readWithFallback(turn.ctx, d.drivers, need{ability: api.AbilityClipboard}, func(clipboard Clipboard) (string, error) {
		if err := d.switchTo(turn.ctx, clipboard.(Driver)); err != nil {
			return "", err
		}
		return clipboard.ReadClipboard(turn.ctx)
	})
}
