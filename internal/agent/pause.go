package agent

import (
	"context"
	"slices"
	"sync"

	"tart-remote/pkg/api"
)

// Pause is why a run waits for its user.
type Pause struct {
	// Number counts the run's pauses from 1. It is not stored.
	Number int    `json:"number,omitempty"`
	Reason Reason `json:"reason"`
	// Message is the model's own question, or else says what has happened.
	Message string `json:"message"`
	// Fix is what the user must do before the run can go on.
	Fix  string    `json:"fix,omitempty"`
	Risk *api.Risk `json:"risk,omitempty"`
}

// Reason is a kind of Pause.
type Reason string

// The reasons.
const (
	Approval      Reason = "approval"
	Question      Reason = "question"
	OverBudget    Reason = "budget"
	Repetition    Reason = "repetition"
	ProviderFault Reason = "provider"
	LostVM        Reason = "vm"
	CannotSave    Reason = "disk"
	ByUser        Reason = "user"
)

// NeedsAnswer is false of a pause that resuming alone ends.
func (p Pause) NeedsAnswer() bool { return p.Reason == Approval || p.Reason == Question }

// Answer is what the user says to a paused run. The zero Answer only lets it go on.
type Answer struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// Text refuses an action that waits for approval, whatever it says.
	Text string `json:"text,omitempty"`
}

// Verdict is the user's yes or no.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Deny    Verdict = "deny"
)

// words is the answer to a question.
func (a Answer) words() string {
	switch a.Verdict {
	case Approve:
		return "Yes."
	case Deny:
		return "No."
	}
	return a.Text
}

// Resume takes what the user gives with `run --resume`. A pause that needs an answer stays without one.
// toPause, unless zero, is the Number of the only pause that an approval is for.
func (r *Run) Resume(ctx context.Context, answer Answer, toPause int, budget Budget) error {
	waits := r.pause != nil && r.pause.NeedsAnswer()
	switch {
	case answer.Text != "" && r.end != nil:
		return api.Errorf(api.Usage, "the run %s has ended, so its model cannot be told anything", r.id).WithFix("start a new run")
	case answer.Verdict == Approve && waits && toPause != 0 && toPause != r.pause.Number:
		api.Warnf(ctx, "that approval was for pause %d, and the run is at pause %d", toPause, r.pause.Number)
		answer = Answer{}
	case answer.Verdict == Deny && !waits && !r.hasUnusedApproval():
		return api.Errorf(api.Usage, "the run %s waits for no approval, so there is nothing to deny", r.id).
			WithFix("leave out --deny, or tell the model what you want with --reply TEXT")
	case r.end != nil:
		return nil
	case answer.Verdict == Approve && !waits:
		api.Warnf(ctx, "the run waits for no approval, so --approve covers nothing")
		answer = Answer{}
	case answer.Text != "" && r.hasUnusedApproval():
		answer.Verdict = Deny
	}
	if extended := r.limits.extend(budget, r.used(), r.pause != nil && r.pause.Reason == OverBudget); extended != r.limits {
		if err := r.record(record{Limits: &extended}); err != nil {
			return err
		}
	}
	if answer == (Answer{}) && (waits || r.pause == nil) {
		return nil
	}
	return r.record(record{Answer: &answer})
}

// askUser waits for Ask or for a viewer, and reports whether the pause has been answered.
func (r *Run) askUser(ctx context.Context) (answered bool, err error) {
	asks := r.Ask != nil && slices.Contains([]Reason{Approval, Question, OverBudget, Repetition, ByUser}, r.pause.Reason)
	if !asks && !r.HasViewer && r.pause.Reason != ByUser {
		return false, nil
	}
	r.clock.stop()
	defer r.clock.start()
	var asking sync.WaitGroup
	defer asking.Wait()
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	answers, pause := make(chan Answer, 1), *r.pause
	if asks {
		asking.Go(func() {
			if answer, answered := r.Ask(waiting, pause); answered {
				answers <- answer
			} else {
				stop()
			}
		})
	} else {
		api.Logf(ctx, "paused: %s; waiting for you in the viewer", clip(pause.Message, maxLogLine))
	}
	for r.pause != nil {
		select {
		case answer := <-answers:
			return true, r.Resume(ctx, answer, 0, Budget{})
		case sent := <-r.commands:
			sent.outcome <- r.applyCommand(ctx, sent.Command)
		case <-waiting.Done():
			return false, context.Cause(ctx)
		}
	}
	return true, nil
}

// pauseFor pauses at a failure that the user can mend.
func (r *Run) pauseFor(ctx context.Context, reason Reason, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := api.AsError(err)
	return r.record(record{Pause: &Pause{Reason: reason, Message: failure.Message, Fix: failure.Fix}})
}
