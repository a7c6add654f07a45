package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/risk"
	"tart-remote/pkg/wait"
)

// unreadableFor is how long a target may stay unreadable before the guard stops its input.
const unreadableFor = 2 * time.Second

// approvals is what a guarded batch may still do.
type approvals struct {
	// unused is the fingerprints in Guard.Approved that no input has had yet.
	unused []string
	// unknown is those of this step's approved inputs whose targets could not be read. A second run of
	// the step meets them again, so a later Risk's fingerprint includes them.
	unknown []string
	// wholeStep says that the step has been judged as a whole, and its inputs need not be.
	wholeStep bool
}

const fingerprintSeparator = "+"

func newApprovals(guard *api.Guard) approvals {
	if guard == nil || guard.Approved == "" {
		return approvals{}
	}
	return approvals{unused: strings.Split(guard.Approved, fingerprintSeparator)}
}

// admit uses up the approval of a risk, or else stops the step.
func (a *approvals) admit(found *api.Risk) error {
	if found == nil {
		return nil
	}
	i := slices.Index(a.unused, found.Fingerprint)
	if i < 0 {
		found.Fingerprint = strings.Join(append(a.unknown, found.Fingerprint), fingerprintSeparator)
		return api.ErrNeedsApproval(*found)
	}
	if a.unused = slices.Delete(a.unused, i, i+1); found.Effect == api.Unchecked {
		a.unknown = append(a.unknown, found.Fingerprint)
	}
	return nil
}

// checkSplit refuses keys that could move the focus before one of them activates something.
func (b *batchRun) checkSplit(step api.Step) error {
	if b.batch.Guard != nil && len(risk.Split(step)) > 1 {
		return api.Errorf(api.Usage, "under a guard, each key that may activate something must begin a step of its own")
	}
	return nil
}

// guardInput comes last before input is sent, under the input lock.
func (b *batchRun) guardInput(ctx context.Context, step api.Step, driver Driver) error {
	if b.batch.Guard == nil || b.approvals.wholeStep {
		return nil
	}
	switch {
	case step.Click != nil:
		// The pointer's arrival may bring up a button, as in the rows of a list of mail.
		if err := b.hover(ctx, driver, step.Click.At); err != nil {
			return err
		}
		return b.guard(ctx, fmt.Sprintf("click at %s", step.Click.At), func(look *targetReader) (*api.Risk, error) {
			t, err := look.at(ctx, step.Click.At)
			return risk.OfClick(*step.Click, t), err
		})
	case step.Drag != nil:
		return b.guard(ctx, fmt.Sprintf("drag from %s to %s", step.Drag.From, step.Drag.To), func(look *targetReader) (*api.Risk, error) {
			from, fromErr := look.at(ctx, step.Drag.From)
			to, toErr := look.at(ctx, step.Drag.To)
			return risk.OfDrag(from, to), errors.Join(fromErr, toErr)
		})
	}
	return b.guardKeys(ctx, step)
}

// noteTyped keeps only what guarded batches type, and forgets it at any other input.
func (b *batchRun) noteTyped(step api.Step) {
	if b.batch.Guard == nil {
		b.typedLine = risk.TypedLine{}
		return
	}
	b.typedLine = b.typedLine.After(step)
}

func (b *batchRun) hover(ctx context.Context, driver Driver, at api.Point) error {
	err := driver.(Pointer).Move(ctx, at)
	b.lastSender = driver
	b.inputLock.noteInput()
	return err
}

func (b *batchRun) guardKeys(ctx context.Context, step api.Step) error {
	presses, _ := risk.Presses(step)
	entersLine := risk.EntersLine(step)
	if len(presses) == 0 && !entersLine {
		return b.lookForPassword(ctx, step) // the keys are harmless wherever they go
	}
	return b.guard(ctx, risk.DescribeKeys(step), func(look *targetReader) (*api.Risk, error) {
		reading, err := look.focus(ctx, presses)
		if err != nil {
			return nil, err
		}
		b.notePassword(step, reading)
		found, err := risk.OfKeys(step, reading.Target)
		if found != nil || err != nil || !entersLine {
			return found, err
		}
		var lines []Line
		if reading.Unread != nil {
			lines, err = look.lines(ctx, *reading.Unread)
		}
		switch {
		case reading.Terminal:
			reading.Line += strings.ReplaceAll(textOf(lastRow(lines)), "\n", " ")
			found = risk.OfLine(step, b.typedLine, reading.Target)
		case len(presses) > 0:
			found = risk.OfUnreadReturn(presses[0], textOf(lines), reading.Target)
		}
		return found, err
	})
}

// lookForPassword notes whether text that is not marked as secret goes to a password field.
func (b *batchRun) lookForPassword(ctx context.Context, step api.Step) error {
	if step.Type == nil || step.Type.Secret {
		return nil
	}
	if err := b.awaitLastInput(ctx); err != nil {
		return err
	}
	reading, _ := (&targetReader{batchRun: b}).ask(ctx, TargetRequest{}) // an unsure reading serves too
	b.notePassword(step, reading)
	return nil
}

func (b *batchRun) notePassword(step api.Step, focus TargetReading) {
	if step.Type != nil && strings.TrimSpace(step.Type.Text) != "" && focus.Control.Role == api.RolePassword {
		b.outcome.IntoPassword = true
	}
}

// guardOption judges a select step before its list opens, as an app may be asked to choose without a click.
func (b *batchRun) guardOption(ctx context.Context, box api.Point, option string) error {
	if b.batch.Guard == nil {
		return nil
	}
	b.approvals.wholeStep = true
	if risk.OfOption(option, risk.Target{}) == nil {
		return nil
	}
	return b.guard(ctx, fmt.Sprintf("choose %.60q", option), func(look *targetReader) (*api.Risk, error) {
		t, err := look.at(ctx, box)
		return risk.OfOption(option, t), err
	})
}

// guard reads a target and judges it. action names the input, should its target stay unreadable.
func (b *batchRun) guard(ctx context.Context, action string, judge func(*targetReader) (*api.Risk, error)) error {
	if err := b.awaitLastInput(ctx); err != nil { // which may also open a dialog
		return err
	}
	look := &targetReader{batchRun: b}
	var inView *api.Risk
	for began := time.Now(); ; {
		attemptBegan := time.Now()
		found, err := judge(look)
		switch _, mayPass := errors.AsType[notYet](err); {
		case mayPass && time.Since(began) >= unreadableFor:
			return b.approvals.admit(cmp.Or(inView, risk.OfUnknown(action, look.last)))
		case mayPass: // not by retry, which may give up the input lock
			if err := wait.Sleep(ctx, retryGap(time.Since(attemptBegan), time.Since(began), unreadableFor)); err != nil {
				return err
			}
		case err != nil:
			return err
		case found != nil && look.isPartial:
			inView, look.whole, look.isPartial = found, true, false
		default:
			return b.approvals.admit(found)
		}
	}
}
