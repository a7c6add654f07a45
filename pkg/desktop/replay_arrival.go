package desktop

import (
	"context"
	"regexp"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
)

// scene is what showed before an input of a trace. What the next one adds tells a replay when that
// input has taken effect.
type scene struct {
	windows []Node
	// nodes are those in view in the front window.
	nodes []Node
}

// readScene leaves out what cannot be read.
func (b *batchRun) readScene(ctx context.Context) *scene {
	windows, _ := b.shownWindows(ctx)
	walk, _ := askTree(ctx, b.Desktop, b.batch.Driver, func(tree Tree) (Walk, error) { return tree.Walk(ctx, WalkRequest{}) })
	if walk.Cut {
		walk.Nodes = nil
	}
	return &scene{windows: windows, nodes: walk.Nodes}
}

// matches lists the nodes that have a locator's label and role.
func (s *scene) matches(l api.Locator) []Node {
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n Node) bool {
		return l.Label != "" && !label.Equal(n.Label, l.Label) || l.Contains != "" && !label.Contains(n.Label, l.Contains) ||
			l.Role != "" && n.Role != l.Role || l.ID != "" && n.ID != l.ID
	})
}

// serialNumber is a number that a server may have given out, or a part of an address.
var serialNumber = regexp.MustCompile(`\d{3}|\pL\d+\pL|://`)

func staysTheSame(text string) bool {
	const longest = 100
	return label.HasLetter(text) && len(text) <= longest && !label.MayChange(text) && !serialNumber.MatchString(text)
}

// noteArrival gives a step a wait, so that a replay does not do it on the screen of the step before.
// before is the scene of that step, and locator is zero if this one waits for no control.
func (b *batchRun) noteArrival(ctx context.Context, replay *api.Replay, before, now *scene, locator api.Locator) {
	old, current := before.matches(locator), now.matches(locator)
	if locator.HasName() && len(current) == 0 { // the screen may be between two pages
		return
	}
	// A control that was not there before is itself the sign, unless it was only out of view.
	roles := []api.Role{api.RoleHeading}
	if !locator.HasName() || len(old) > 0 {
		roles = append(roles, api.RoleText)
	}
	if len(now.windows) > 0 && locator.Window == "" {
		if title := now.windows[0].Label; staysTheSame(title) && len(named(before.windows, title, titleOf)) == 0 {
			replay.Arrival = &api.Step{Wait: &api.Wait{Window: title}}
		}
	}
	// A browser shows a page's title before the page, so a text is the better sign.
	if text := b.newText(ctx, before, now, roles); text.HasName() {
		replay.Arrival = &api.Step{Expect: &api.Expect{Locator: text}}
	}
	replay.Redrawn = locator.HasName() && replay.Arrival == nil && len(old) > 0 && !slices.ContainsFunc(old, func(n Node) bool {
		return slices.ContainsFunc(current, func(other Node) bool { return other.Identity == n.Identity })
	})
}

// mayHoldEarly is true of a check that a replay could pass on the screen from before the last input.
func mayHoldEarly(step api.Step) bool {
	return step.Expect != nil && (step.Expect.Absent || step.Expect.Count > 0 || step.Expect.AsksState())
}

// noteArrivalForCheck gives a check the wait that the next input would get.
func (b *batchRun) noteArrivalForCheck(ctx context.Context, replay *api.Replay, check api.Expect) {
	before := b.lastScene.Load()
	if before == nil {
		return
	}
	b.noteArrival(ctx, replay, before, b.readScene(ctx), api.Locator{})
	if check.Absent && check.HasName() && replay.Arrival == nil && len(before.matches(check.Locator)) == 0 {
		replay.Redrawn, replay.Fragile = true, "it also holds before the app has answered; first expect something that shows that it has"
	}
}

// newText picks a text that has appeared. It is zero if none has.
func (b *batchRun) newText(ctx context.Context, before, now *scene, roles []api.Role) api.Locator {
	if len(before.nodes) == 0 {
		return api.Locator{}
	}
	known := map[string]bool{}
	for _, n := range before.nodes {
		known[label.Key(n.Label)] = true
	}
	for _, role := range roles {
		i := slices.IndexFunc(now.nodes, func(n Node) bool {
			return n.Role == role && n.InFrontWindow && !known[label.Key(n.Label)] && staysTheSame(n.Label)
		})
		if i < 0 {
			continue
		}
		text := api.Locator{Label: now.nodes[i].Label, Role: role}
		if found, err := b.find(ctx, Query{Locator: text}); err == nil && found.Count == 1 {
			return text
		}
	}
	return api.Locator{}
}
