package desktop

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/risk"
	"tart-remote/pkg/wait"
)

// TargetRequest asks what a click at a point would reach, or without one a key.
type TargetRequest struct {
	At *api.Point
	// Whole includes what is scrolled out of view, and Mnemonics the controls' letters.
	Whole, Mnemonics bool
}

// TargetReading answers a TargetRequest.
type TargetReading struct {
	risk.Target
	// Identity is that of the control that has the focus, if a key was asked about.
	Identity string
	// Unsure says that the app was busy, or that the reading was cut.
	Unsure bool
	// ShowsPage says that the window has a document, whose tree may lag behind it.
	ShowsPage bool
	// Unread is the window, menu or canvas that would take the input, if only OCR can read it.
	Unread *Unread
}

// pageLag is how long a browser may keep a change out of its tree. Chromium sends them in batches.
const pageLag = 250 * time.Millisecond

// targetReader reads targets for one input.
type targetReader struct {
	*batchRun
	// whole asks for all that a fingerprint covers. What is in view is enough to tell that most input is
	// harmless, and isPartial says that no more has been read.
	whole, isPartial bool
	last             risk.Target
}

// ask fails with notYet if the tree could not be read.
func (r *targetReader) ask(ctx context.Context, req TargetRequest) (TargetReading, error) {
	for {
		lag := pageLag - time.Since(r.inputLock.lastInput().at)
		reading, err := askNamer(ctx, r.batchRun, func(namer Namer) (TargetReading, error) { return namer.TargetOf(ctx, req) })
		r.last = reading.Target
		switch _, missing := errors.AsType[noTree](err); {
		case missing:
			return TargetReading{Unread: &wholeScreen}, nil
		case ctx.Err() != nil:
			return reading, context.Cause(ctx)
		case err != nil, reading.Unsure:
			return reading, pending(errors.Join(errors.New("the target could not be read"), err))
		case !reading.ShowsPage || lag <= 0:
			return reading, nil
		}
		if err := wait.Sleep(ctx, pageLag-time.Since(r.inputLock.lastInput().at)); err != nil {
			return reading, err
		}
	}
}

// focus reads all of the window if the focus, or a form's default button, may be out of view.
func (r *targetReader) focus(ctx context.Context, presses []risk.Press) (TargetReading, error) {
	req := TargetRequest{Whole: r.whole, Mnemonics: slices.ContainsFunc(presses, risk.Press.IsCharacter)}
	reading, err := r.ask(ctx, req)
	role := reading.Control.Role
	maySubmit := reading.ShowsPage && role != api.RoleTextArea && slices.ContainsFunc(presses, risk.Press.IsReturn)
	if err == nil && !r.whole && reading.Unread == nil && (role == "" || maySubmit) {
		r.whole, req.Whole = true, true
		reading, err = r.ask(ctx, req)
	}
	r.isPartial = !r.whole
	return reading, err
}

func (r *targetReader) at(ctx context.Context, at api.Point) (risk.Target, error) {
	reading, err := r.ask(ctx, TargetRequest{At: &at, Whole: r.whole})
	if r.isPartial = !r.whole; err != nil || reading.Unread == nil {
		return reading.Target, err
	}
	lines, err := r.lines(ctx, *reading.Unread)
	if text := textAt(lines, at); text.Label != "" {
		reading.Control = text
	}
	return reading.Target, err
}

// lines reads an area by OCR. It gives none if this guest has no OCR.
func (r *targetReader) lines(ctx context.Context, area Unread) ([]Line, error) {
	lines, err := r.read(ctx, r.batch.Driver, []Unread{area})
	if err == nil || errors.Is(err, ErrInexact) || errors.Is(err, ErrNoOCR) {
		return lines, nil
	}
	return nil, pending(err)
}

// textAt takes the line at a point for a control, the rest of its height for its row, and the questions above it for its dialog.
func textAt(lines []Line, at api.Point) (c risk.Control) {
	const padding = 12 // of a button around its label
	var row, questions []Line
	nearest := padding + 1
	for _, line := range lines {
		frame := line.node().Frame.Image()
		switch gap := distance(frame, at); {
		case gap < nearest:
			c.Role, c.Label, c.Nth, nearest = api.RoleText, line.text(), frame.Min.Y, gap
		case frame.Min.Y <= at.Y && at.Y < frame.Max.Y:
			row = append(row, line)
		case frame.Max.Y <= at.Y && (strings.Contains(line.text(), "?") || risk.SaysExists(line.text())):
			questions = append(questions, line)
		}
	}
	c.Row, c.Nearby = textOf(row), textOf(questions)
	return c
}

// lastRow is the lines at the height of the last.
func lastRow(lines []Line) []Line {
	if len(lines) == 0 {
		return nil
	}
	top := lines[len(lines)-1].node().Frame.Y
	return slices.DeleteFunc(slices.Clone(lines), func(line Line) bool { return line.node().Frame.Centre().Y < top })
}

func distance(frame image.Rectangle, to api.Point) int {
	return max(frame.Min.X-to.X, to.X-frame.Max.X, frame.Min.Y-to.Y, to.Y-frame.Max.Y, 0)
}

func textOf(lines []Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.text()
	}
	return strings.Join(texts, "\n")
}
