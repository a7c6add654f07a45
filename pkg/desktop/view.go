package desktop

import (
	"context"
	"hash/crc32"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
	"tart-remote/pkg/desktop/steps"
	"tart-remote/pkg/wait"
)

// The pauses between captures for viewers.
const (
	liveGap = 40 * time.Millisecond
	// echoGap is for the echoFor after a person's input, while they wait to see it.
	echoGap = 10 * time.Millisecond
	echoFor = 150 * time.Millisecond
	// idleGap is for a screen that has not changed for idleAfter, and while an agent is active.
	idleGap   = 250 * time.Millisecond
	idleAfter = 2 * time.Second
	// viewCaptureLimit is the timeout of a capture, which all viewers share.
	viewCaptureLimit = time.Minute
)

// feed captures for all viewers at once, and only while one of them waits.
type feed struct {
	captures singleflight.Group
	// Only the running capture uses the other fields.
	took           time.Duration
	ended, changed time.Time
	screen         picture.Fingerprint
}

// activity tells whether an agent is active, which includes short gaps between commands.
type activity struct {
	running atomic.Int32
	ended   atomic.Pointer[time.Time]
}

func (a *activity) begin() (end func()) {
	a.running.Add(1)
	return func() {
		now := time.Now()
		a.ended.Store(&now)
		a.running.Add(-1)
	}
}

func (a *activity) recent() bool {
	if a.running.Load() > 0 {
		return true
	}
	ended := a.ended.Load()
	return ended != nil && time.Since(*ended) < idleAfter
}

type feedFrame struct {
	shot
	fingerprint picture.Fingerprint
}

// NextView returns once the screen or the control differs from the view req.After.
func (d *Desktop) NextView(ctx context.Context, req api.ViewRequest) (api.View, error) {
	defer d.drivers.retryDemoted(d.life)
	wanted, err := steps.Check(api.Step{Screenshot: &api.Screenshot{Fit: req.Fit, Format: req.Format}})
	if err != nil {
		return api.View{}, err
	}
	capture := func() <-chan singleflight.Result {
		return d.feed.captures.DoChan("", func() (any, error) { return d.captureForViewers() })
	}
	var checks <-chan time.Time
	if req.Patch { // a capture may take seconds, and who has control need not wait for it
		checks = time.Tick(liveGap)
	}
	for captured := capture(); ; {
		select {
		case <-ctx.Done():
			return api.View{}, context.Cause(ctx)
		case <-checks:
			if view, changed := d.patcher.withController(req.After, d.inputLock.controller()); changed {
				return view, nil
			}
		case result := <-captured:
			if result.Err != nil {
				return api.View{}, result.Err
			}
			frame, controller := result.Val.(feedFrame), d.inputLock.controller()
			if versionOf(frame.fingerprint, controller) != req.After {
				return d.viewOf(frame, controller, req, *wanted.Screenshot)
			}
			captured = capture()
		}
	}
}

func (d *Desktop) viewOf(frame feedFrame, controller api.ViewerID, req api.ViewRequest, whole api.Screenshot) (api.View, error) {
	view := api.View{Version: versionOf(frame.fingerprint, controller), Controller: controller}
	if req.Patch {
		err := d.patcher.fill(&view, frame, req.After)
		return view, err
	}
	encoded, err := d.encode(frame.shot, whole)
	if err != nil {
		return api.View{}, err
	}
	view.Picture = *encoded
	return view, nil
}

func versionOf(screen picture.Fingerprint, controller api.ViewerID) uint64 {
	return (uint64(screen) ^ uint64(crc32.ChecksumIEEE([]byte(controller)))<<1) | 1
}

func (d *Desktop) captureForViewers() (feedFrame, error) {
	f := &d.feed
	for time.Since(f.ended) < d.viewGap() {
		if err := wait.Sleep(d.life, echoGap); err != nil {
			return feedFrame{}, err
		}
	}
	ctx, cancel := context.WithTimeout(d.life, viewCaptureLimit)
	defer cancel()
	began := time.Now()
	taken, err := d.capture(ctx, "", nil, inPoints)
	f.took, f.ended = time.Since(began), time.Now()
	if err != nil {
		return feedFrame{}, err
	}
	if fingerprint := d.encoder.Fingerprint(taken.Image); fingerprint != f.screen {
		f.screen, f.changed = fingerprint, f.ended
	}
	return feedFrame{taken, f.screen}, nil
}

// viewGap keeps captures to half of the guest's time at most, and to a fifth
// while an agent acts.
func (d *Desktop) viewGap() time.Duration {
	const longest = 3 * time.Second
	f, control := &d.feed, d.inputLock.control()
	switch {
	case d.agents.recent() && control.Controller == "":
		return min(max(idleGap, 4*f.took), longest)
	case time.Since(control.LastInput) < echoFor:
		return min(max(echoGap, f.took), longest)
	case time.Since(f.changed) > idleAfter && time.Since(d.inputLock.lastInput().at) > idleAfter:
		return min(max(idleGap, f.took), longest)
	}
	return min(max(liveGap, f.took), longest)
}

// Attend blocks until ctx ends, and then gives up any control that viewer has.
func (d *Desktop) Attend(ctx context.Context, viewer api.ViewerID) error {
	d.inputLock.addViewer(viewer)
	defer d.inputLock.removeViewer(viewer)
	select {
	case <-ctx.Done():
	case <-d.life.Done():
	}
	return nil
}

// Control says whether a person has taken over.
func (d *Desktop) Control(context.Context) (api.Control, error) { return d.inputLock.control(), nil }
