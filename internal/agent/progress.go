package agent

import (
	"slices"
	"time"

	"tart-remote/internal/model"
	"tart-remote/pkg/api"
)

// progress is what a journal's records add up to. A run keeps nothing else, so a resumed one is the same run.
type progress struct {
	task   Task
	model  ModelChoice
	limits limits
	// guest is nil until the VM is ready.
	guest *guest

	conversation model.Conversation
	// modelChanged says that the conversation was with another model.
	modelChanged bool
	// results are those of the last reply's calls so far.
	results []model.Result
	call    callProgress
	// notes go with the next message.
	notes      []string
	summary    summary
	repetition repetition

	// personInput is as in message.
	personInput time.Time
	// lastLook is when the model was last sent a message.
	lastLook, last moment

	turns              int
	tokens             model.Usage
	actions            []action
	deliveries         []delivery
	lastDeliveryFailed bool
	pauses             int
	pause              *Pause
	end                *end
}

// callProgress is what has been done of the call that has no result yet.
type callProgress struct {
	actions []action
	// intent is the action that has begun and not ended.
	intent *api.TraceEntry
	// answer is the user's, to the question or the risk that the call has paused at.
	answer *Answer
	risk   *api.Risk
}

func (c callProgress) hasBegun() bool {
	return len(c.actions) > 0 || c.intent != nil || c.answer != nil
}

func (p *progress) apply(r record, picture *model.Image) {
	p.last = r.moment
	switch {
	case r.Task != nil:
		p.task, p.model, p.limits = *r.Task, *r.Model, *r.Limits
	case r.Model != nil:
		p.model, p.modelChanged = *r.Model, true
	case r.Limits != nil:
		p.limits = *r.Limits
	case r.Guest != nil:
		p.guest = r.Guest
	case r.Message != nil:
		p.addMessage(*r.Message, picture)
		p.lastLook = r.moment
	case r.Reply != nil && p.awaitsReply():
		p.addReply(r.Reply)
	case r.Intent != nil:
		p.call.intent, p.call.answer = r.Intent, nil
	case r.Action != nil:
		p.actions = append(p.actions, *r.Action)
		p.summary.addAction(*r.Action)
		p.call = callProgress{actions: append(p.call.actions, *r.Action)}
	case r.Delivery != nil:
		r.Delivery.afterActions = len(p.actions)
		p.deliveries = append(p.deliveries, *r.Delivery)
	case r.Result != nil && p.nextCall() != nil:
		p.addResult(model.Result{Text: r.Result.Text, IsError: r.Result.IsError, Image: picture}, r.Cause)
	case r.Pause != nil:
		p.pauses++
		r.Pause.Number = p.pauses
		if p.pause = r.Pause; r.Pause.Risk != nil { // the guard has let nothing through
			p.call.intent, p.call.answer, p.call.risk = nil, nil, r.Pause.Risk
		}
	case r.Answer != nil:
		p.addAnswer(*r.Answer)
	case r.End != nil:
		p.end, p.pause = r.End, nil
	}
}

func (p *progress) addMessage(m message, picture *model.Image) {
	if m.Prompt != nil {
		p.conversation, p.results, p.modelChanged = model.Conversation{Prompt: *m.Prompt}, nil, false
	}
	p.conversation.Turns = append(p.conversation.Turns, model.Turn{Results: p.results, Text: m.Text, Image: picture})
	p.results, p.notes, p.personInput = nil, nil, m.PersonInput
}

func (p *progress) addReply(reply *model.Reply) {
	p.conversation.Turns[len(p.conversation.Turns)-1].Reply = reply
	p.turns++
	p.tokens.Input += reply.Usage.Input
	p.tokens.Cached += reply.Usage.Cached
	p.tokens.Output += reply.Usage.Output
	p.summary.addReply(reply)
	if len(reply.Calls) == 0 {
		p.repetition.add(nil, nil)
	}
}

func (p *progress) addResult(result model.Result, cause string) {
	p.summary.addCall(*p.nextCall(), result, cause)
	if p.nextCall().Name == deliverTool {
		p.lastDeliveryFailed = result.IsError
	}
	p.results, p.call = append(p.results, result), callProgress{}
	if p.nextCall() == nil {
		p.repetition.add(p.lastReply().Calls, p.results)
	}
}

// addAnswer ends the pause, if there is one.
func (p *progress) addAnswer(answer Answer) {
	var pause Pause
	if p.pause != nil {
		pause = *p.pause
	}
	p.summary.addAnswer(pause, answer)
	switch {
	case pause.Reason == Question:
		p.call.answer, p.pause = &answer, nil
		return
	case pause.Reason == Approval, p.hasUnusedApproval() && answer.Verdict == Deny:
		p.call.answer = &answer
	case pause.Reason == Repetition:
		p.repetition, p.notes = nil, append(p.notes, repetitionNote)
	}
	if p.pause = nil; answer.Text != "" {
		p.notes = append(p.notes, "The user says: "+answer.Text)
	}
}

func (p *progress) usedAt(now moment) Budget {
	return Budget{Turns: p.turns, Tokens: p.tokens.Input + p.tokens.Output, Time: now.Worked}
}

func (p *progress) hasUnusedApproval() bool {
	return p.call.risk != nil && p.call.answer != nil && p.call.answer.Verdict == Approve
}

// pointer is where the last action has left the pointer, or nil if that is not known.
func (p *progress) pointer() *api.Point {
	for _, done := range slices.Backward(p.actions) {
		switch {
		case done.Step == nil, done.Outcome.At == nil && !done.Unsure:
		case done.Step.Click != nil, done.Step.Move != nil:
			return done.Outcome.At
		default: // the step may have gone on to another point
			return nil
		}
	}
	return nil
}

// lastReply is nil unless the model has spoken last.
func (p *progress) lastReply() *model.Reply {
	if turns := p.conversation.Turns; len(turns) > 0 {
		return turns[len(turns)-1].Reply
	}
	return nil
}

func (p *progress) awaitsReply() bool { return len(p.conversation.Turns) > 0 && p.lastReply() == nil }

// nextCall is the first that has no result, or nil.
func (p *progress) nextCall() *model.Call {
	if reply := p.lastReply(); reply != nil && len(p.results) < len(reply.Calls) {
		return &reply.Calls[len(p.results)]
	}
	return nil
}
