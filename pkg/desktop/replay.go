package desktop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
	"tart-remote/pkg/desktop/steps"
)

// lookLimit is how long each look for a trace may put off its step.
const lookLimit = 4 * time.Second

// replayPlan is what was learnt of a step before it ran. Learning it never fails the step.
type replayPlan struct {
	*batchRun
	step    api.Step
	replay  api.Replay
	windows []Node
	// start is where the step acts, and drop is where a drag ends.
	start, drop end
}

// end is one place of a step.
type end struct {
	Naming
	// at is set if the step gave a point.
	at *api.Point
	// window is the identity of the window there.
	window string
}

// planReplay looks at the screen before a step changes it.
func (b *batchRun) planReplay(ctx context.Context, step api.Step) *replayPlan {
	p := &replayPlan{batchRun: b, step: steps.WithoutSecret(step)}
	look := func(at func(context.Context)) {
		ctx, cancel := context.WithTimeout(ctx, lookLimit)
		defer cancel()
		at(ctx)
	}
	var before, now *scene
	if steps.KindOf(step).Effect == steps.Input {
		look(func(ctx context.Context) { now = b.readScene(ctx) })
		before = cmp.Or(b.lastScene.Swap(now), &scene{})
	}
	if mayHoldEarly(step) {
		look(func(ctx context.Context) { b.noteArrivalForCheck(ctx, &p.replay, *step.Expect) })
	}
	look(p.nameEnds)
	if now != nil && step.Window == nil && step.Quit == nil && step.SetClipboard == nil {
		locator := cmp.Or(p.start.Locator, steps.LocatorOf(step))
		if step.Menu != nil {
			locator = api.Locator{Label: step.Menu.Items[0], Window: step.Menu.Window}
		}
		look(func(ctx context.Context) { b.noteArrival(ctx, &p.replay, before, now, locator) })
	}
	return p
}

func (p *replayPlan) nameEnds(ctx context.Context) {
	locator, points := steps.LocatorOf(p.step), steps.Points(p.step)
	gesture := gestureOf(p.step)
	if locator.Ref != "" || steps.WindowOf(p.step) != "" || gesture != "" {
		all, _ := p.allWindows(ctx, p.batch.Driver)
		p.windows = all.Nodes
	}
	if locator.Ref != "" {
		p.start = p.nameRef(ctx, locator.Ref)
	}
	if gesture == "" || locator.Window != "" {
		return
	}
	if drag := p.step.Drag; drag != nil && drag.ToLabel == "" {
		p.drop = p.namePoint(ctx, drag.To, Drop)
	}
	if !locator.IsSet() && len(points) > 0 {
		p.start = p.namePoint(ctx, *points[0], gesture)
	}
}

// gestureOf is empty for a step that is not the pointer's.
func gestureOf(step api.Step) Gesture {
	switch {
	case step.Click != nil && step.Click.Count > 1:
		return MultiClick
	case step.Click != nil:
		return SingleClick
	case step.Move != nil:
		return Pointing
	case step.Scroll != nil:
		return Wheel
	case step.Drag != nil:
		return Grab
	}
	return ""
}

func (p *replayPlan) name(ctx context.Context, req NameRequest) Naming {
	naming, err := askNamer(ctx, p.batchRun, func(namer Namer) (Naming, error) { return namer.NameControl(ctx, req) })
	if err != nil {
		return Naming{Fragile: "the accessibility tree could not be read"}
	}
	return naming
}

func (p *replayPlan) namePoint(ctx context.Context, at api.Point, gesture Gesture) end {
	window, _ := askNamer(ctx, p.batchRun, func(namer Namer) (Node, error) { return namer.WindowAt(ctx, at) })
	e := end{Naming: p.name(ctx, NameRequest{At: at, Gesture: gesture}), at: &at, window: window.Identity}
	// --window would give the window the keyboard, which a move or the wheel does not.
	if isFront := p.window(e.window).InFrontWindow; !isFront && (gesture == Pointing || gesture == Wheel) && (e.NeedsWindow || !e.Locator.HasName()) {
		return end{Naming: Naming{Fragile: "it is not over the front window"}, at: &at}
	}
	return p.withWindow(e)
}

func (p *replayPlan) nameRef(ctx context.Context, ref api.Ref) end {
	key, entry, err := p.refs.lookUp(ref)
	switch {
	case err != nil:
		return end{Naming: Naming{Fragile: "its ref is stale"}}
	case key.from == fromWindows, key.role == api.RoleWindow && gestureOf(p.step) != "":
		return end{Naming: Naming{Fragile: "it aims at a window, not at a control"}, window: cmp.Or(entry.window, key.identity)}
	case key.from == fromOCR: // the step's own reading names it
		return end{Naming: Naming{NeedsWindow: entry.title != ""}, window: entry.window}
	case p.step.Expect != nil && p.step.Expect.Absent:
		return end{window: entry.window} // it is named once it has gone
	}
	naming := p.name(ctx, NameRequest{Identity: key.identity, Window: entry.window, WholeLabel: p.step.Expect != nil})
	e := p.withWindow(end{Naming: naming, window: entry.window})
	if e.Fragile == "" {
		p.refs.noteNaming(key, e.Naming)
	}
	return e
}

// withWindow adds the title that a locator needs, or else drops the locator.
func (p *replayPlan) withWindow(e end) end {
	if !e.NeedsWindow || !e.Locator.HasName() {
		return e
	}
	if e.Locator.Window = p.titleOf(e.window); e.Locator.Window == "" {
		e.Locator, e.Anchor, e.Fragile = api.Locator{}, api.Locator{}, noTitle
	} else if e.Anchor.HasName() {
		e.Anchor.Window = e.Locator.Window
	}
	return e
}

const noTitle = "no title picks its window"

// window is zero if no window has the identity.
func (p *replayPlan) window(identity string) Node {
	if i := slices.IndexFunc(p.windows, func(n Node) bool { return n.Identity == identity }); i >= 0 {
		return p.windows[i]
	}
	return Node{}
}

// titleOf is empty unless a title picks the window alone.
func (p *replayPlan) titleOf(identity string) string {
	whole := p.window(identity).Label
	for _, title := range []string{label.StablePart(whole), whole} {
		if matches := named(p.windows, title, titleOf); len(matches) == 1 && matches[0].Identity == identity && steps.CheckLabel(title) == nil {
			return title
		}
	}
	return ""
}

// nameAbsent names a ref's control that has gone, by a locator that now matches nothing.
func (p *replayPlan) nameAbsent(ctx context.Context, ref api.Ref) end {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	key, entry, err := p.refs.lookUp(ref)
	byLabel := api.Locator{Label: key.name, Role: key.role}
	if window := p.window(entry.window); window.Identity != "" && !window.InFrontWindow {
		byLabel.Window = p.titleOf(entry.window)
	}
	entry.anchor.Nth = 0
	for _, locator := range []api.Locator{entry.anchor, entry.locator, byLabel} {
		if err != nil || key.from != fromWalk || !locator.HasName() {
			continue
		}
		s := p.newSearch(locator, "")
		if found, err := s.look(ctx, false); err == nil && found.Count == 0 && !found.Cut {
			return end{Naming: Naming{Locator: locator}}
		}
	}
	return end{Naming: Naming{Fragile: "others look like the control that has gone"}}
}

func (p *replayPlan) hasToggled(ctx context.Context, box Node) bool {
	s := p.newSearch(api.Locator{Timeout: briefly}, "").again(box, "")
	_, err := s.until(ctx, func(now target) error {
		if now.checkState() == box.checkState() {
			return pending(errors.New("it is unchanged"))
		}
		return nil
	})
	return err == nil
}

// completeStart adds what only the step itself could show.
func (p *replayPlan) completeStart(ctx context.Context, given api.Locator) {
	switch {
	case given.Ref != "" && p.step.Expect != nil && p.step.Expect.Absent:
		p.start = p.nameAbsent(ctx, given.Ref)
	case p.textOfRef.HasName():
		p.start.Locator = p.textOfRef
		p.start = p.withWindow(p.start)
	case p.start.OnlyIfToggled && !p.hasToggled(ctx, p.start.Control):
		p.start.Naming = Naming{Fragile: NoControl}
	case given.HasName():
		p.start.Locator = given
	}
	if p.start.Locator.Nth > 0 {
		p.start.Fragile = cmp.Or(p.start.Fragile, "it picks a match by its position")
	}
}

// finish writes the step, which has worked.
func (p *replayPlan) finish(ctx context.Context) *api.Replay {
	given := steps.LocatorOf(p.step)
	p.completeStart(ctx, given)
	step, ok := p.step, true
	switch {
	case gestureOf(step) != "":
		step, ok = p.pointerStep(given)
	case given.Ref != "":
		step, ok = steps.WithLocator(step, p.start.Locator), p.start.Locator.HasName()
	}
	p.replay.Fragile, p.replay.Control = cmp.Or(p.replay.Fragile, p.start.Fragile), p.start.Under
	if key, _, err := p.refs.lookUp(api.Ref(steps.WindowOf(step))); ok && err == nil && key.from == fromWindows {
		title := p.titleOf(key.identity)
		if step, ok = steps.WithWindow(step, title), title != ""; !ok {
			p.replay.Fragile = noTitle
		}
	}
	if ok {
		p.replay.Step = &step
	}
	if ok && p.start.Anchor.HasName() && steps.LocatorOf(step).In != "" {
		p.start.Anchor.Timeout = given.Timeout
		p.replay.Guard = &api.Step{Expect: &api.Expect{Locator: p.start.Anchor}}
	}
	return &p.replay
}
