package webview

import (
	"context"
	"strings"

	"github.com/coder/websocket/wsjson"
	"github.com/kballard/go-shellquote"

	"tart-remote/internal/codegen"
	"tart-remote/pkg/api"
)

// handleRequests returns when the connection ends.
func (t *tab) handleRequests(ctx context.Context) {
	defer func() { t.sender.Leave(t.gestures.Flush()...) }()
	requests := make(chan request)
	go func() {
		defer close(requests)
		for {
			var req request
			if wsjson.Read(ctx, t.conn, &req) != nil {
				return
			}
			requests <- req
		}
	}()
	for {
		select {
		case <-t.gestures.ClickEnded():
			t.sender.Do(t.gestures.Flush()...)
		case req, open := <-requests:
			if !open {
				return
			}
			if err := t.handle(ctx, req); err != nil {
				t.answer(ctx, req, reply{}, err)
			}
		}
	}
}

// handle waits for nothing, or it would hold up input.
func (t *tab) handle(ctx context.Context, req request) error {
	switch req.Type {
	case frameDrawn:
		select {
		case t.drawn <- struct{}{}:
		default:
		}
		return nil
	case inspect:
		return t.inBackground(ctx, req, t.inspect)
	case listVMs:
		return t.inBackground(ctx, req, t.listVMs)
	}
	if t.server.ReadOnly {
		return api.Errorf(api.Refused, "this viewer is read-only")
	}
	if req.Type == steerRun {
		return t.inBackground(ctx, req, t.steer)
	}
	if req.Type != mouseInput {
		t.sender.Do(t.gestures.Flush()...)
	}
	switch req.Type {
	case mouseInput, keyInput, textInput, pasteInput:
		return t.handleInput(req)
	case takeControl:
		t.sender.TakeControl()
	case handBack:
		t.sender.HandBack()
	default: // what is copied or recorded depends on the input before it
		t.sender.Call(func(ctx context.Context, viewer api.ViewerID) error {
			result, err := t.handleInOrder(ctx, viewer, req)
			if t.answer(ctx, req, result, err); req.Type == addOpen || req.Type == addHover {
				return err // the input that waits behind these counts on them
			}
			return nil
		})
	}
	return nil
}

func (t *tab) inBackground(ctx context.Context, req request, work func(context.Context, request) (reply, error)) error {
	go func() {
		result, err := work(ctx, req)
		t.answer(ctx, req, result, err)
	}()
	return nil
}

// answer makes a notice of the failure of a request that has no ID.
func (t *tab) answer(ctx context.Context, req request, result reply, err error) {
	if result.ID, result.Failure = req.ID, problemOf(err); req.ID != 0 {
		t.send(ctx, event{Reply: &result})
	} else if err != nil {
		t.send(ctx, event{Notice: result.Failure})
	}
}

func (t *tab) handleInOrder(ctx context.Context, viewer api.ViewerID, req request) (result reply, err error) {
	switch req.Type {
	case readClipboard:
		result.Text, err = t.machine.Clipboard(ctx)
	case switchRecording:
		err = t.recorder.Switch(ctx, req.On)
	case readScript:
		t.recorder.EndTyping(ctx)
		result.Text = t.recorder.Script().Text
	case clearRecording:
		err = t.recorder.Clear(ctx)
	case removeBlock:
		err = t.recorder.Remove(ctx, req.Block)
	case removeWait:
		err = t.recorder.RemoveWait(ctx, req.Block)
	case setSecret:
		err = t.recorder.SetSecret(ctx, req.Block, req.On)
	case addExpect:
		var query api.InspectQuery
		if query, err = t.queryOf(req); err == nil {
			err = t.recorder.Expect(ctx, viewer, query)
		}
	case addHover:
		if err = checkHasPoint(req); err == nil {
			err = t.recorder.Hover(ctx, viewer, *req.At)
		}
	case addOpen:
		err = t.open(ctx, viewer, req.Text)
	default:
		err = api.Errorf(api.Usage, "there is no request %.40q", req.Type)
	}
	return result, err
}

// open takes control first, as the new window would take an agent's or another person's keys.
func (t *tab) open(ctx context.Context, viewer api.ViewerID, text string) error {
	target, arguments, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(text), "open "), " -- ")
	args, err := shellquote.Split(arguments)
	if err != nil {
		return api.Errorf(api.Usage, "cannot read the arguments after --: %w", err)
	}
	if words, _ := shellquote.Split(target); len(words) == 1 { // a name with spaces needs no quotes, and may have them
		target = words[0]
	}
	req := api.OpenRequest{Target: strings.TrimSpace(target), Args: args}
	if err := t.machine.Perform(ctx, api.Batch{Viewer: viewer}, nil); err != nil {
		return err
	}
	return t.recorder.Open(ctx, req)
}

func (t *tab) queryOf(req request) (query api.InspectQuery, err error) {
	if query.At = req.At; query.At == nil {
		query.Locator, err = t.server.ParseLocator(req.Text)
	}
	return query, err
}

func (t *tab) inspect(ctx context.Context, req request) (reply, error) {
	query, err := t.queryOf(req)
	if err != nil {
		return reply{}, err
	}
	found, err := t.machine.Inspect(ctx, query)
	result := inspection{Count: found.Count, Gap: found.Gap, Controls: []control{}}
	for _, c := range found.Controls {
		result.Controls = append(result.Controls, control{Element: c.Element, Locator: c.Locator.Flags(), Fragile: c.Fragile, Commands: codegen.Commands(c)})
	}
	return reply{Inspection: &result}, err
}

func (t *tab) listVMs(ctx context.Context, _ request) (reply, error) {
	all, err := t.server.Host.List(ctx)
	var ready, others []vmRow
	for _, vm := range all {
		row := vmRow{VM: vm.VM, Owner: vm.Owner, State: vm.State, MayUse: t.server.targetOf(vm.VM).MayUse(vm.VM, vm.Owner) == nil}
		if row.MayUse && row.State == api.Running {
			ready = append(ready, row)
		} else {
			others = append(others, row)
		}
	}
	return reply{VMs: append(ready, others...)}, err
}

// steer reaches only the run that the tab shows.
func (t *tab) steer(ctx context.Context, req request) (reply, error) {
	if shown := t.shownRun.Load(); shown == nil || shown.ID != req.Run {
		return reply{}, api.Errorf(api.Failed, "that is no longer the run on %s", t.target.VM)
	}
	req.Command.Text = strings.TrimSpace(req.Command.Text)
	return reply{}, t.server.Runs.Steer(context.WithoutCancel(ctx), req.Run, req.Command) // a tab may be closed right after its button
}
