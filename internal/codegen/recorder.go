// Package codegen writes the lines of a script from what a person does and picks in a viewer.
package codegen

import (
	"context"
	"slices"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/trace"
)

// Guest is the part of a machine that a Recorder uses.
type Guest interface {
	Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error
	Inspect(ctx context.Context, query api.InspectQuery) (api.Inspection, error)
	Open(ctx context.Context, req api.OpenRequest) error
}

// Recorder passes a person's input on to a guest, and while it is on notes each action.
// It is safe to use from several goroutines.
type Recorder struct {
	guest Guest

	// acting is held while the guest is used, and guards the typing that is not yet an action.
	acting sync.Mutex
	typing *typing
	pause  *time.Timer

	mu      sync.Mutex
	on      bool
	actions []action
	// dropped is those of the removed actions that had a secret, which the screen may yet show.
	dropped []action
	lastID  int
	version int
}

// NewRecorder makes one that is off.
func NewRecorder(guest Guest) *Recorder { return &Recorder{guest: guest} }

// IsOn reports whether input is being recorded.
func (r *Recorder) IsOn() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.on
}

func (r *Recorder) change(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
	r.version++
}

// act holds the guest for work that ends any typing.
func (r *Recorder) act(ctx context.Context, work func() error) error {
	r.acting.Lock()
	defer r.acting.Unlock()
	r.endTyping(ctx)
	return work()
}

func (r *Recorder) edit(ctx context.Context, do func()) error {
	return r.act(ctx, func() error { r.change(do); return nil })
}

// Switch starts or stops recording. The actions so far stay.
func (r *Recorder) Switch(ctx context.Context, on bool) error {
	return r.edit(ctx, func() { r.on = on })
}

// Clear forgets every action.
func (r *Recorder) Clear(ctx context.Context) error {
	return r.edit(ctx, func() { r.dropLocked(0, len(r.actions)) })
}

// Remove forgets the action of a Block.
func (r *Recorder) Remove(ctx context.Context, id int) error {
	return r.edit(ctx, func() {
		if i := slices.IndexFunc(r.actions, func(a action) bool { return a.id == id }); i >= 0 {
			r.dropLocked(i, i+1)
		}
	})
}

func (r *Recorder) dropLocked(from, to int) {
	for _, a := range r.actions[from:to] {
		if a.secret() != "" {
			r.dropped = append(r.dropped, a)
		}
	}
	r.actions = slices.Delete(r.actions, from, to)
}

// RemoveWait takes from a Block its wait for what had appeared before it.
func (r *Recorder) RemoveWait(ctx context.Context, id int) error {
	return r.edit(ctx, func() {
		for _, a := range r.actions {
			if a.id == id && a.typed != nil {
				a.typed.first.Arrival = nil
			} else if a.id == id && a.entry.Outcome.Replay != nil {
				a.entry.Outcome.Replay.Arrival = nil
			}
		}
	})
}

// SetSecret says whether the text of a Block comes from a variable. That of a password field always does.
func (r *Recorder) SetSecret(ctx context.Context, id int, secret bool) error {
	return r.edit(ctx, func() {
		if i := slices.IndexFunc(r.actions, func(a action) bool { return a.id == id && a.typed != nil }); i >= 0 {
			r.actions[i].typed.choice = map[bool]secrecy{true: madeSecret, false: madePlain}[secret]
		}
	})
}

func (r *Recorder) add(a action) {
	r.change(func() { r.addLocked(a) })
}

func (r *Recorder) addLocked(a action) {
	r.lastID++
	a.id = r.lastID
	r.actions = append(r.actions, a)
}

// last is zero if there is no action.
func (r *Recorder) last() action {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.actions) == 0 {
		return action{}
	}
	return r.actions[len(r.actions)-1]
}

func (r *Recorder) checkRoom() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.actions) >= trace.MaxEntries {
		return api.Errorf(api.Usage, "the recording is full at %d actions, so that was not done", trace.MaxEntries).WithFix("stop it, or download and clear it")
	}
	return nil
}

// Perform sends a person's batch.
func (r *Recorder) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	if !r.IsOn() || len(batch.Steps) == 0 {
		return r.guest.Perform(ctx, batch, done)
	}
	r.acting.Lock()
	defer r.acting.Unlock()
	for _, step := range batch.Steps {
		if err := r.checkRoom(); err != nil {
			return err
		}
		if err := r.perform(ctx, batch.Viewer, step); err != nil {
			if !api.Refused.Is(err) && !api.Usage.Is(err) {
				r.endTyping(ctx)
				r.add(action{entry: api.TraceEntry{Omitted: "input that failed, of which a part may have arrived"}})
			}
			return err
		}
	}
	return nil
}

func (r *Recorder) perform(ctx context.Context, viewer api.ViewerID, step api.Step) error {
	if step.Type != nil || slices.Equal(step.Keys, api.Chord(backspace)) {
		return r.performTyping(ctx, viewer, step)
	}
	r.endTyping(ctx)
	if step.Click != nil {
		step.Click = withoutDefaults(*step.Click)
	}
	if step.Scroll != nil && scrollsOn(r.last().entry.Step, *step.Scroll) {
		_, err := r.send(ctx, viewer, step, false)
		if err == nil {
			r.change(func() { r.actions[len(r.actions)-1].addNotches(step.Scroll.Notches) })
		}
		return err
	}
	entry, err := r.send(ctx, viewer, step, true)
	if err != nil {
		return err
	}
	switch last := r.last(); {
	case len(step.Keys) > 0 && last.typed != nil && showsOnlyText(replayOf(entry).Arrival):
		// What typing brings up, such as suggestions or a count of characters, differs from run to run.
		entry.Outcome.Replay.Arrival = nil
	case isEditing(&step) && isEditing(last.entry.Step):
		r.change(func() { last.addKeys(step.Keys) })
		return nil
	}
	r.add(action{entry: entry})
	return nil
}

func (r *Recorder) send(ctx context.Context, viewer api.ViewerID, step api.Step, replayable bool) (api.TraceEntry, error) {
	entry := api.TraceEntry{Step: &step}
	err := r.guest.Perform(ctx, api.Batch{Steps: []api.Step{step}, Viewer: viewer, Replayable: replayable}, func(outcome api.Outcome) error {
		entry.Outcome = outcome
		return nil
	})
	return entry, err
}

// Hover moves the pointer to a point, and records that.
func (r *Recorder) Hover(ctx context.Context, viewer api.ViewerID, at api.Point) error {
	return r.Perform(ctx, api.Batch{Steps: []api.Step{{Move: &api.Move{Point: at}}}, Viewer: viewer}, nil)
}

// Open starts an app or opens an address, and records that.
func (r *Recorder) Open(ctx context.Context, req api.OpenRequest) error {
	return r.act(ctx, func() error {
		if err := r.checkRoom(); err != nil {
			return err
		}
		if err := r.guest.Open(ctx, req); err != nil {
			return err
		}
		r.add(action{entry: api.TraceEntry{Opened: req.Target, OpenedWith: req.Args}})
		return nil
	})
}
