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

// Beside a tree, OCR is only there for what the tree leaves out. It pauses for
// ocrGap, or ocrRest times as long as it took, since it takes the guest's processors.
const ocrGap, ocrRest = 2 * time.Second, 3

// wait always finishes a look that it has begun, so what is already true
// passes however short the timeout.
func (d *Desktop) wait(ctx context.Context, only api.DriverName, wait api.Wait) error {
	if wait.Stable {
		return d.awaitStable(ctx, only, wait.Timeout)
	}
	looks := newPace(wait.Timeout)
	l := lookout{Desktop: d, only: only, text: wait.Text + wait.Gone, awaited: wait.Gone == "", nextOCR: time.Now().Add(ocrGap)}
	for {
		late := time.Now().After(looks.deadline)
		seen, err := l.sees(ctx, late)
		switch {
		case errors.Is(err, ErrNoOCR) && late:
			return errUnreadable(strconv.Quote(l.text), wait.Timeout, err)
		case errors.Is(err, ErrNoOCR): // a window with a tree may yet appear
		case err != nil || seen == l.awaited:
			return err
		case late && l.awaited:
			return errWaited("%q did not appear within %s", wait)
		case late:
			return errWaited("%q was still there after %s", wait)
		}
		if err := looks.rest(ctx); err != nil {
			return err
		}
	}
}

// pace spaces a series of looks, which take processor time from the very app
// that is awaited.
type pace struct {
	began, lookBegan, deadline time.Time
}

func newPace(timeout time.Duration) *pace {
	now := time.Now()
	return &pace{began: now, lookBegan: now, deadline: now.Add(timeout)}
}

// rest pauses as long as the last look took, or a tenth of the wait so far.
func (p *pace) rest(ctx context.Context) error {
	const shortest, longest = 100 * time.Millisecond, 2 * time.Second
	gap := min(max(time.Since(p.lookBegan), time.Since(p.began)/10), longest, time.Until(p.deadline))
	err := wait.Sleep(ctx, max(gap, shortest))
	p.lookBegan = time.Now()
	return err
}

func errWaited(format string, wait api.Wait) error {
	return api.Errorf(api.TimedOut, format, wait.Text+wait.Gone, wait.Timeout).
		WithFix("see what is there with `tart-remote text` or `screenshot`, or give a longer --timeout")
}

// lookout is a series of looks for a text.
type lookout struct {
	*Desktop
	only    api.DriverName
	text    string
	awaited bool

	wasInTree bool
	nextOCR   time.Time
}

func (l *lookout) sees(ctx context.Context, last bool) (bool, error) {
	walk, err := l.walk(ctx, l.only)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(walk.Nodes, func(n Node) bool { return shows(n.Label, l.text) || shows(n.Value, l.text) }) {
		l.wasInTree = true
		return true, nil
	}
	trusted := walk.telling() && !walk.Cut
	if trusted && (l.wasInTree || l.awaited && !last && time.Now().Before(l.nextOCR)) {
		return false, nil
	}
	began := time.Now()
	lines, err := l.read(ctx, l.only)
	l.nextOCR = time.Now().Add(max(ocrGap, ocrRest*time.Since(began)))
	if err != nil && (trusted || walk.telling() && l.awaited) {
		return false, context.Cause(ctx) // a host without OCR can still wait on the tree
	}
	return readsAs(joinLines(lines), l.text), err
}
