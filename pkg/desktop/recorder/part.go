package recorder

import (
	"bytes"
	"context"
	"errors"
	"image"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/wait"
)

// retryEvery is how often a screen that cannot be captured is tried again.
const retryEvery = time.Second

// part is what one supervisor adds to a recording.
type part struct {
	plan
	screen  desktop.Screen
	resumed bool

	// After stop, or at the plan's end, one more frame is captured. After abort none is.
	untilStop, untilAbort context.Context
	stop, abort           context.CancelFunc
	done                  chan struct{}

	// The rest belongs to run until done is closed.
	encoder *encoder
	began   time.Time
	shown   *image.RGBA
	// shownAt is the number of the last frame that was written.
	shownAt int64
	// captureErr is the last failure to capture the screen.
	captureErr error
	// failure is why the part ended early.
	failure error
}

func newPart(screen desktop.Screen, planned plan) *part {
	p := &part{plan: planned, screen: screen, done: make(chan struct{})}
	p.untilAbort, p.abort = context.WithCancel(context.Background())
	p.untilStop, p.stop = context.WithDeadline(p.untilAbort, planned.Until)
	return p
}

func capture(ctx context.Context, screen desktop.Screen) (*image.RGBA, error) {
	frame, err := screen.Capture(ctx, nil)
	// A driver that has crashed works again only after a proof.
	if driver, ok := screen.(desktop.Driver); ok && err != nil && ctx.Err() == nil {
		if err = driver.Prove(ctx, api.AbilityScreen); err == nil {
			frame, err = screen.Capture(ctx, nil)
		}
	}
	return frame.Image, err
}

func (p *part) begin(streamFile string, first *image.RGBA) (err error) {
	if p.encoder, err = startEncoder(p.untilAbort, streamFile, p.Size); err != nil {
		return err
	}
	if err := p.encoder.write(first, 0); err != nil {
		return errors.Join(p.encoder.finish(), err)
	}
	p.shown, p.began = first, time.Now()
	return nil
}

func (p *part) run(work func() error) {
	defer close(p.done)
	defer p.abort()
	p.failure = work()
}

// resume waits for the screen, since the guest may be booting.
func (p *part) resume(streamFile string) (captureErr error) {
	for last := false; !last && time.Now().Before(p.Until); {
		last = p.untilStop.Err() != nil
		var first *image.RGBA
		if first, captureErr = capture(p.untilAbort, p.screen); captureErr == nil {
			if err := p.begin(streamFile, first); err != nil {
				return err
			}
			return p.encodeFrames()
		}
		_ = wait.Sleep(p.untilStop, retryEvery) // its end makes the next try the last
	}
	return captureErr
}

// encodeFrames takes its last frame after the stop, so the video ends with what was last done.
func (p *part) encodeFrames() (err error) {
	ticker := time.NewTicker(time.Second / framesPerSecond)
	defer ticker.Stop()
	for last := false; !last && err == nil; {
		select {
		case <-ticker.C:
		case <-p.untilStop.Done():
		}
		last = p.untilStop.Err() != nil
		number := max(frameNumber(time.Since(p.began)), p.shownAt+1)
		next, failure := capture(p.untilAbort, p.screen)
		if failure != nil {
			next, p.captureErr = p.shown, failure
			_ = wait.Sleep(p.untilStop, retryEvery) // its end makes the next frame the last
		}
		err = p.add(next, number, last)
	}
	return errors.Join(p.encoder.finish(), err)
}

// add writes a frame, unless ffmpeg can fill it in by repeating the one before.
func (p *part) add(frame *image.RGBA, number int64, last bool) error {
	for repeat := p.shownAt + 1; repeat < number; repeat++ {
		// ffmpeg takes a long gap for a fault, and holds the last frame for as long as the gaps before it.
		if repeat-p.shownAt == framesPerSecond || last && number-repeat <= 2 {
			if err := p.show(p.shown, repeat); err != nil {
				return err
			}
		}
	}
	if last || number-p.shownAt == framesPerSecond || !bytes.Equal(frame.Pix, p.shown.Pix) {
		return p.show(frame, number)
	}
	return nil
}

func (p *part) show(frame *image.RGBA, number int64) error {
	p.shown, p.shownAt = frame, number
	return p.encoder.write(frame, number)
}

func (p *part) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *part) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// reportGaps says what a part that has ended could not record.
func (p *part) reportGaps(ctx context.Context) {
	if p.resumed {
		api.Warnf(ctx, "the video skips the time in which the VM was stopped or restored, or had no supervisor")
	}
	if p.captureErr != nil {
		api.Warnf(ctx, "the video stands still where the screen could not be captured: %v", p.captureErr)
	}
	if p.failure != nil {
		api.Warnf(ctx, "the recording ended early: %v", p.failure)
	} else if errors.Is(p.untilStop.Err(), context.DeadlineExceeded) {
		api.Warnf(ctx, "the recording had already ended, at its time limit")
	}
}
