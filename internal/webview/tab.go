package webview

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tart-remote/internal/agent"
	"tart-remote/internal/codegen"
	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// tab is one connection of the page, to one VM.
type tab struct {
	server   *Server
	conn     *websocket.Conn
	target   api.Target
	machine  api.Machine
	recorder *codegen.Recorder
	person   takeover.Person
	sender   *takeover.Sender
	gestures takeover.Gestures

	// drawn says that the page has drawn the last frame.
	drawn chan struct{}
	// shown is what the person's input is aimed at. It is nil until the first frame, and during an outage.
	shown atomic.Pointer[scene]
	isOut atomic.Bool
	// shownRun is nil if the VM has none.
	shownRun atomic.Pointer[agent.Report]
}

type scene struct {
	screen     api.Size
	controller api.ViewerID
}

func newTab(server *Server, conn *websocket.Conn, target api.Target, recorder *codegen.Recorder) *tab {
	return &tab{
		server: server, conn: conn, target: target, machine: server.Host.Machine(target), recorder: recorder,
		person: takeover.NewPerson(), drawn: make(chan struct{}, 1),
	}
}

// run returns once the tab has closed or the server is ending, and the person's last input has arrived.
func (t *tab) run(terminal context.Context) {
	ctx, cancel := context.WithCancel(terminal)
	defer cancel()
	ctx = api.WithReporter(ctx, func(e api.Event) {
		if e.Warning {
			t.send(ctx, event{Notice: &problem{Message: e.Message, Fix: e.Fix}})
		}
	})
	t.sender = takeover.NewSender(t, t.person, func(err error) { t.send(ctx, event{Notice: problemOf(err)}) })
	t.send(ctx, event{Welcome: &welcome{VM: t.target.VM, Host: t.server.HostName, ReadOnly: t.server.ReadOnly}})

	var sending sync.WaitGroup
	sending.Go(func() {
		if err := t.sender.Run(ctx); err != nil {
			api.Warn(terminal, api.AsError(err))
		}
	})
	go t.watchGuest(ctx)
	go func() {
		if t.followState(ctx); ctx.Err() == nil {
			_ = t.conn.Close(closeEnded, "") // the browser may have gone
		}
	}()
	go func() {
		select {
		case <-t.server.ending: // also if the page has stopped reading
			time.AfterFunc(takeover.LastInputTimeout, cancel)
		case <-ctx.Done():
		}
	}()
	t.handleRequests(ctx)
	defer time.AfterFunc(takeover.LastInputTimeout, cancel).Stop()
	sending.Wait()
}

// send drops what cannot be sent, since the reader then fails too.
func (t *tab) send(ctx context.Context, e event) { _ = wsjson.Write(ctx, t.conn, e) }
