package helper

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper/protocol"
)

type router struct {
	*server
	*http.ServeMux
}

func (s *server) routes() http.Handler {
	r := router{s, http.NewServeMux()}
	handle(r, protocol.Hello, s.hello)
	handle(r, protocol.Prove, s.prove)
	handleRead(r, protocol.CheckSession, func(session sessionChecker, ctx context.Context) (none api.None, err error) {
		return none, session.CheckSession(ctx)
	}, unchanged)
	handleRead(r, protocol.FindXDisplay, loginSession.XDisplay, unchanged)
	handleRead(r, protocol.EnableAccessibility, loginSession.EnableAccessibility, unchanged)
	handleQuery(r, protocol.ConsoleLayout, loginSession.ConsoleLayout)

	handleInput(r, protocol.WaitForInput, func(Desktop, context.Context, api.None) error { return nil })
	handlePointer(r, protocol.Move, Desktop.Move, func(to api.Point) api.Step { return api.Step{Move: &api.Move{Point: to}} })
	handlePointer(r, protocol.Click, Desktop.Click, func(click api.Click) api.Step { return api.Step{Click: &click} })
	handlePointer(r, protocol.Drag, Desktop.Drag, func(drag api.Drag) api.Step { return api.Step{Drag: &drag} })
	handlePointer(r, protocol.Scroll, Desktop.Scroll, func(scroll api.Scroll) api.Step { return api.Step{Scroll: &scroll} })
	handleInput(r, protocol.Type, Desktop.Type)
	handleInput(r, protocol.Press, Desktop.Press)
	handleInput(r, protocol.WriteClipboard, func(c desktop.Clipboard, ctx context.Context, text protocol.Text) error {
		return c.WriteClipboard(ctx, string(text))
	})

	handleInput(r, protocol.ChangeWindow, desktop.WindowControl.ChangeWindow)
	handleInput(r, protocol.Quit, desktop.WindowControl.Quit)

	handleRead(r, protocol.ReadClipboard, desktop.Clipboard.ReadClipboard, func(text string) protocol.Text { return protocol.Text(text) })
	handleRead(r, protocol.Size, Desktop.Size, unchanged)
	handleRead(r, protocol.Windows, Desktop.Windows, protocol.TreeOf)
	handleRead(r, protocol.AllWindows, desktop.WindowControl.AllWindows, protocol.TreeOf)
	handleQuery(r, protocol.Walk, func(d Desktop, ctx context.Context, req desktop.WalkRequest) (protocol.Tree, error) {
		walk, err := tree.NewFinder(d).Walk(ctx, req)
		return protocol.TreeOf(walk), err
	})
	handleQuery(r, protocol.Find, s.find)
	handleQuery(r, protocol.FindText, func(d Desktop, ctx context.Context, query desktop.TextQuery) (desktop.TextFound, error) {
		return tree.NewFinder(d).FindText(ctx, query)
	})
	handleQuery(r, protocol.NameControl, s.nameControl)
	handleQuery(r, protocol.WindowAt, func(d Desktop, ctx context.Context, at api.Point) (desktop.Node, error) {
		return tree.NewFinder(d).WindowAt(ctx, at)
	})
	handleQuery(r, protocol.TargetOf, func(d Desktop, ctx context.Context, req desktop.TargetRequest) (desktop.TargetReading, error) {
		return tree.NewFinder(d).TargetOf(ctx, req)
	})
	handleQuery(r, protocol.Capture, capture)
	return r
}

func (s *server) prove(ctx context.Context, ability api.Ability) (none api.None, err error) {
	d, err := s.open()
	if err != nil {
		return none, err
	}
	if ability == api.AbilityPointer || ability == api.AbilityKeys {
		return none, s.withInputLock(ctx, d, func() error { return d.Prove(ctx, ability) })
	}
	return none, d.Prove(ctx, ability)
}

// find is input if it has an action, as that may scroll.
func (s *server) find(d Desktop, ctx context.Context, query desktop.Query) (found desktop.Found, err error) { //nolint:revive // it has the shape of a method of d
	if query.Action == "" {
		return tree.NewFinder(d).Find(ctx, query)
	}
	err = s.afterLastInput(ctx, d, settler.PrepareToAim, func() (err error) {
		found, err = tree.NewFinder(d).Find(ctx, query)
		return err
	})
	return found, err
}

func (s *server) nameControl(d Desktop, ctx context.Context, req desktop.NameRequest) (naming desktop.Naming, err error) { //nolint:revive // it has the shape of a method of d
	err = s.afterLastInput(ctx, d, settler.PrepareToPoint, func() (err error) {
		naming, err = tree.NewFinder(d).NameControl(ctx, req)
		return err
	})
	return naming, err
}

// afterLastInput looks at the tree under the input lock, once the app has had the last input.
func (s *server) afterLastInput(ctx context.Context, d Desktop, prepare func(settler, context.Context) error, look func() error) error {
	return s.withInputLock(ctx, d, func() error {
		if last, ok := d.(settler); ok {
			if err := prepare(last, ctx); err != nil {
				return err
			}
		}
		return look()
	})
}

// openAs returns the desktop as one of its abilities, and as itself.
func openAs[Ability any](s *server) (ability Ability, d Desktop, err error) {
	if d, err = s.open(); err != nil {
		return ability, nil, err
	}
	ability, able := d.(Ability)
	if !able {
		err = errUnable()
	}
	return ability, d, err
}

func errUnable() error { return api.Errorf(api.Failed, "the helper cannot do that in this guest") }

func handleInput[Ability, Req any](r router, call protocol.Call[Req, api.None], method func(Ability, context.Context, Req) error) {
	handle(r, call, func(ctx context.Context, req Req) (none api.None, err error) {
		ability, d, err := openAs[Ability](r.server)
		if err != nil {
			return none, err
		}
		return none, r.withInputLock(ctx, d, func() error { return method(ability, ctx, req) })
	})
}

// handlePointer is input whose points are checked first.
func handlePointer[Req any](r router, call protocol.Call[Req, api.None], method func(Desktop, context.Context, Req) error, step func(Req) api.Step) {
	handleInput(r, call, func(d Desktop, ctx context.Context, req Req) error {
		size, err := d.Size(ctx)
		if err := cmp.Or(err, desktop.CheckOnScreen(step(req), size)); err != nil {
			return err
		}
		return method(d, ctx, req)
	})
}

func handleRead[Ability, Value, Res any](r router, call protocol.Call[api.None, Res], method func(Ability, context.Context) (Value, error), reply func(Value) Res) {
	handleQuery(r, call, func(ability Ability, ctx context.Context, _ api.None) (Res, error) {
		value, err := method(ability, ctx)
		return reply(value), err
	})
}

func handleQuery[Ability, Req, Res any](r router, call protocol.Call[Req, Res], method func(Ability, context.Context, Req) (Res, error)) {
	handle(r, call, func(ctx context.Context, req Req) (res Res, err error) {
		ability, _, err := openAs[Ability](r.server)
		if err != nil {
			return res, err
		}
		return method(ability, ctx, req)
	})
}

func unchanged[Value any](value Value) Value { return value }

func handle[Req, Res any](r router, call protocol.Call[Req, Res], answer func(context.Context, Req) (Res, error)) {
	respond := func(request *http.Request) ([]byte, error) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		req, err := protocol.Decode[Req](body)
		if err != nil {
			return nil, err
		}
		res, err := answer(request.Context(), req)
		if err != nil {
			return nil, err
		}
		return protocol.Encode(res)
	}
	r.HandleFunc(call.Path, func(w http.ResponseWriter, request *http.Request) {
		body, err := respond(request)
		if err != nil {
			body, _ = protocol.Encode(api.AsError(err)) // plain data always encodes
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = w.Write(body) // a caller that has gone needs no answer
	})
}
