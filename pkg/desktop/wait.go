package desktop

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

// When there is a tree, OCR only covers what the tree leaves out. It slows the
// guest, so it runs at most every ocrGap, or ocrBackoff times as long as it last took.
const ocrGap, ocrBackoff = 2 * time.Second, 3

// wait always finishes a check that it has begun, so a condition that already
// holds passes however short the timeout is.
func (d *Desktop) wait(ctx context.Context, only api.DriverName, wait api.Wait) error {
	if wait.Stable {
		return d.awaitStable(ctx, only, wait.Timeout)
	}
	poll := newPoller(wait.Timeout)
	w := textWaiter{Desktop: d, only: only, text: wait.Text + wait.Gone, wantShown: wait.Gone == "", nextOCR: time.Now().Add(ocrGap)}
	for {
		late := time.Now().After(poll.deadline)
		seen, err := w.isShown(ctx, late)
		switch {
		case errors.Is(err, ErrNoOCR) && late:
			return errNoTreeOrOCR(strconv.Quote(w.text), wait.Timeout, err)
		case errors.Is(err, ErrNoOCR): // a window with a tree may yet appear
		case err != nil || seen == w.wantShown:
			return err
		case late && w.wantShown:
			return errWaitTimedOut("%q did not appear within %s", wait)
		case late:
			return errWaitTimedOut("%q was still there after %s", wait)
		}
		if err := poll.sleep(ctx); err != nil {
			return err
		}
	}
}

// poller spaces out repeated checks, which take processor time from the app that
// the caller is waiting for.
type poller struct {
	began, checkBegan, deadline time.Time
}

func newPoller(timeout time.Duration) *poller {
	now := time.Now()
	return &poller{began: now, checkBegan: now, deadline: now.Add(timeout)}
}

// sleep pauses as long as the last check took, or a tenth of the wait so far.
func (p *poller) sleep(ctx context.Context) error {
	const shortest, longest = 100 * time.Millisecond, 2 * time.Second
	gap := min(max(time.Since(p.checkBegan), time.Since(p.began)/10), longest, time.Until(p.deadline))
	err := wait.Sleep(ctx, max(gap, shortest))
	p.checkBegan = time.Now()
	return err
}

func errWaitTimedOut(format string, wait api.Wait) error {
	return api.Errorf(api.TimedOut, format, wait.Text+wait.Gone, wait.Timeout).
		WithFix("see what is there with `tart-remote text` or `screenshot`, or give a longer --timeout")
}

// textWaiter checks repeatedly whether a text is on the screen.
type textWaiter struct {
	*Desktop
	only      api.DriverName
	text      string
	wantShown bool

	wasInTree bool
	nextOCR   time.Time
}

func (w *textWaiter) isShown(ctx context.Context, last bool) (bool, error) {
	walk, err := w.walk(ctx, w.only)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(walk.Nodes, func(n Node) bool {
		return containsWholeNumbers(n.Label, w.text) || containsWholeNumbers(n.Value, w.text)
	}) {
		w.wasInTree = true
		return true, nil
	}
	trusted := walk.hasUsableTree() && !walk.Cut
	if trusted && (w.wasInTree || w.wantShown && !last && time.Now().Before(w.nextOCR)) {
		return false, nil
	}
	began := time.Now()
	lines, err := w.read(ctx, w.only)
	w.nextOCR = time.Now().Add(max(ocrGap, ocrBackoff*time.Since(began)))
	if err != nil && (trusted || walk.hasUsableTree() && w.wantShown) {
		return false, context.Cause(ctx) // a host without OCR can still wait on the tree
	}
	return ocrContains(joinLines(lines), w.text), err
}
