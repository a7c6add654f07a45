package desktop

import (
	"context"
	"errors"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// Inspect implements api.Viewing.
func (d *Desktop) Inspect(ctx context.Context, query api.InspectQuery) (api.Inspection, error) {
	defer d.drivers.retryDemoted(d.life)
	p := &replayPlan{batchRun: &batchRun{Desktop: d}}
	switch {
	case query.At != nil:
		return p.inspectOne(ctx, NameRequest{At: *query.At, Inspects: true, WholeLabel: true})
	case query.Locator.IsSet():
		return p.inspectMatches(ctx, query.Locator)
	}
	if err := p.awaitLastInput(ctx); err != nil {
		return api.Inspection{}, err
	}
	var focus TargetReading
	err := p.retry(ctx, briefly, func(bool) (err error) {
		if focus, err = (&targetReader{batchRun: p.batchRun}).ask(ctx, TargetRequest{}); err == nil && focus.Identity == "" && focus.ShowsPage {
			return pending(errors.New("the page has yet to say where its focus is"))
		}
		return err
	})
	if err != nil || focus.Identity == "" {
		return api.Inspection{Gap: "the app does not say what has the focus"}, context.Cause(ctx)
	}
	return p.inspectOne(ctx, NameRequest{Identity: focus.Identity, Inspects: true})
}

func (p *replayPlan) inspectOne(ctx context.Context, req NameRequest) (api.Inspection, error) {
	// The helper sends no input meanwhile, so this must not come between an agent's aim and its click.
	turn, err := p.inputLock.acquireIgnoringControl(ctx)
	if err != nil {
		return api.Inspection{}, err
	}
	naming, err := askNamer(turn.ctx, p.batchRun, func(namer Namer) (Naming, error) { return namer.NameControl(turn.ctx, req) })
	turn.end()
	if _, missing := errors.AsType[noTree](err); missing {
		return api.Inspection{Gap: "this guest has no accessibility tree"}, nil
	} else if err != nil || naming.Control.Identity == "" {
		return api.Inspection{Gap: naming.Fragile}, err
	}
	if naming.NeedsWindow {
		all, _ := p.allWindows(ctx, "") // without them the locator is dropped
		p.windows = all.Nodes
	}
	named := p.withWindow(end{Naming: naming, window: naming.Control.Window})
	control := inspected(naming.Control, named.Locator)
	if control.Fragile = named.Fragile; named.Anchor.HasName() && named.Locator.In != "" {
		control.Guard = &api.Step{Expect: &api.Expect{Locator: named.Anchor}}
	}
	return api.Inspection{Controls: []api.InspectedControl{control}, Count: 1}, nil
}

// inspectMatches looks once, as an attempt of `expect` does.
func (b *batchRun) inspectMatches(ctx context.Context, locator api.Locator) (api.Inspection, error) {
	step, err := steps.Check(api.Step{Get: &locator})
	if err != nil {
		return api.Inspection{}, err
	}
	s := b.newSearch(*step.Get, "")
	s.byOCR, s.query.Counts, s.query.Limit = true, true, api.MaxInspected
	found, err := s.look(ctx, true)
	if err != nil {
		return api.Inspection{}, err
	}
	inspection := api.Inspection{Count: found.Count}
	if found.Cut {
		inspection.Gap = "part of the window could not be read"
	} else if found.unreadable != nil {
		inspection.Gap = found.unreadable.Error()
	}
	for _, match := range found.Matches {
		if found.Count == 1 && locator.HasName() {
			match.Locator = locator
		} else if match.Locator.HasName() {
			match.Locator.Window = locator.Window
		}
		inspection.Controls = append(inspection.Controls, inspected(match, match.Locator))
	}
	return inspection, nil
}

func inspected(node Node, locator api.Locator) api.InspectedControl {
	return api.InspectedControl{
		Element: node.Element, Identity: node.Identity, Locator: locator, Shortened: node.Shortened,
		HoldsValue: node.holdsValue(), Checkable: node.checkState() != "", Length: node.Length,
	}
}
