package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
)

func (b *batchRun) get(ctx context.Context, locator api.Locator) error {
	s := b.newSearch(locator, "")
	found, err := s.one(ctx)
	if err != nil {
		return err
	}
	if found.Role == api.RolePassword {
		return s.errPassword()
	}
	if found.Shortened {
		return s.errShortened()
	}
	b.outcome.Value = found.content()
	return nil
}

func (s *search) errPassword() error {
	return api.Errorf(api.Failed, "%s is a password field, whose value is never read", s.what)
}

func (s *search) errShortened() error {
	return api.Errorf(api.Failed, "the text of %s is too long to be read whole", s.what).WithFix("copy it, and use `tart-remote clipboard get`")
}

// holdsValue is true of the controls whose value may be empty, and whose label is only a caption.
func (n Node) holdsValue() bool {
	switch n.Role {
	case api.RoleTextField, api.RoleTextArea, api.RoleComboBox, api.RoleSpinButton, api.RoleSlider, api.RoleProgress, api.RoleList:
		return true
	}
	return n.Role == api.RoleCell && cellAddress.MatchString(n.Label)
}

// content is a control's value, or else its text.
func (n Node) content() string {
	if n.holdsValue() {
		return n.Value
	}
	return cmp.Or(string(n.checkState()), n.Value, n.Label)
}

func (b *batchRun) expect(ctx context.Context, step api.Expect) error {
	s := b.newSearch(step.Locator, "")
	if step.Absent || step.Count > 0 {
		s.byOCR, s.query.Counts = true, true
		return b.retry(ctx, step.Timeout, func(last bool) error { return s.expectCount(ctx, step.Count, last) })
	}
	if step.Focused {
		if err := b.awaitLastInput(ctx); err != nil {
			return err
		}
	}
	s.byOCR = !step.AsksState() // OCR knows that a text is there, and no more
	_, err := s.until(ctx, func(found target) error { return s.meets(found.Node, step) })
	return err
}

func (s *search) expectCount(ctx context.Context, want int, last bool) error {
	s.ocr.pace.next = time.Now() // there is no passing until a canvas has been read
	found, err := s.look(ctx, last)
	if _, isGone := errors.AsType[gone](err); isGone {
		return nil
	}
	window, lacksTree := found.unreadWindow()
	switch {
	case err != nil:
		return err
	case found.Count > want:
	case found.Cut:
		return pending(s.errCut())
	case lacksTree: // OCR misses text that is faint, or scrolled out of view
		return pending(api.Errorf(api.Failed, "cannot count what matches %s: %s has no accessibility tree", s.what, window.name()).
			WithFix("%s", cmp.Or(window.Fix, "`tart-remote wait --gone TEXT` looks at what shows")))
	case found.unreadable != nil:
		return pending(found.unreadable)
	case found.Count == want:
		return nil
	}
	return pending(s.errExpected("to match "+times(want), "it matches "+times(found.Count)).WithCandidates(s.candidates(found.Matches, found.from)))
}

func times(count int) string {
	switch count {
	case 0:
		return "nothing"
	case 1:
		return "1 control"
	}
	return strconv.Itoa(count) + " controls"
}

func (s *search) meets(n Node, step api.Expect) error {
	state := n.checkState()
	switch {
	case step.HasValue && n.Role == api.RolePassword:
		return s.errPassword()
	case step.HasValue && n.Shortened:
		return pending(s.errShortened())
	case (step.Checked || step.Unchecked) && state == "":
		return s.errNotCheckable(n)
	case step.HasValue && !n.hasContent(step.Value):
		return pending(s.errExpected(fmt.Sprintf("to have the value %.200q", step.Value), fmt.Sprintf("got %.200q", n.content())))
	case step.Checked && state != checked:
		return pending(s.errExpected("to be checked", "it is "+string(state)))
	case step.Unchecked && state != unchecked:
		return pending(s.errExpected("to be unchecked", "it is "+string(state)))
	case step.Enabled && n.Is(api.Disabled):
		return pending(s.errExpected("to be enabled", "it is disabled"))
	case step.Disabled && !n.Is(api.Disabled):
		return pending(s.errExpected("to be disabled", "it is enabled"))
	case step.Focused && !n.Is(api.Focused):
		return pending(s.errExpected("to have the focus", "it does not"))
	}
	return nil
}

// hasContent compares what was typed exactly, and an option or a text as the label that it is.
func (n Node) hasContent(want string) bool {
	if n.holdsValue() && n.Role != api.RoleComboBox {
		return sameValue(n, want)
	}
	return label.Equal(n.content(), want)
}

func (s *search) errExpected(want, got string) *api.Error {
	return api.Errorf(api.TimedOut, "expected %s %s, but after %s %s", s.what, want, s.query.Locator.Timeout, got)
}
