package remote

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/sshclient"
	"tart-remote/pkg/wait"
	"tart-remote/pkg/wire"
)

// DefaultIdle is how long a link outlasts its last call.
const DefaultIdle = 10 * time.Minute

// unconnectedIdle is the same for a link that has no connection worth keeping.
const unconnectedIdle = 5 * time.Second

// callOpen has the link connect unless it is connected. Its results are questions
// for the user, and its input is their answers, one a line.
const callOpen wire.Call[openRequest, string] = "link/open"

const callDisconnect wire.Call[api.None, api.None] = "link/disconnect"

// openRequest carries the caller's own folder and environment, because the one
// that the link started with may name an agent that has gone.
type openRequest struct {
	SSHConfig, SSH, Dir string
	Env                 []string
	CanAsk              bool
}

type link struct {
	host, socket string
	connection   atomic.Pointer[connection]
	// questions is set while a caller's login is under way.
	questions atomic.Pointer[questions]

	// turn is held to connect, and guards the last failure.
	turn     chan struct{}
	failure  error
	failedAt time.Time

	mu       sync.Mutex
	calls    int
	lastCall time.Time
}

// RunLink is the link process. It ends once it has been idle for so long.
func RunLink(ctx context.Context, socket, host string, idle time.Duration) error {
	listener, release, err := daemon.Listen(socket)
	if errors.Is(err, lock.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	l := &link{host: host, socket: socket, turn: make(chan struct{}, 1), lastCall: time.Now()}
	defer os.Remove(askpassPath(socket))

	mux := http.NewServeMux()
	callOpen.HandleStream(mux, l.open)
	callAsk.Handle(mux, l.ask)
	callDisconnect.Handle(mux, func(context.Context, api.None) (api.None, error) {
		l.disconnect()
		return api.None{}, nil
	})
	mux.HandleFunc("/", l.relay)
	server := wire.NewServer(l.counting(mux))
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	l.awaitEnd(ctx, socket, idle)
	defer l.disconnect()
	return server.Close()
}

func (l *link) disconnect() {
	if c := l.connection.Swap(nil); c != nil {
		c.pacer.Close()
	}
}

func (l *link) counting(next http.Handler) http.Handler {
	count := func(change int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.calls, l.lastCall = l.calls+change, time.Now()
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count(+1)
		defer count(-1)
		next.ServeHTTP(w, r)
	})
}

func (l *link) awaitEnd(ctx context.Context, socket string, idle time.Duration) {
	for wait.Sleep(ctx, min(idle, time.Second)) == nil {
		limit := idle
		if _, err := os.Stat(socket); err != nil {
			limit = 0 // no new caller can find this link
		} else if l.live() == nil {
			limit = min(idle, unconnectedIdle)
		}
		l.mu.Lock()
		done := l.calls == 0 && time.Since(l.lastCall) >= limit
		l.mu.Unlock()
		if done {
			return
		}
	}
}

// live is the connection, or nil if there is none or it has broken.
func (l *link) live() *connection {
	if c := l.connection.Load(); c != nil && c.calls.Err() == nil {
		return c
	}
	return nil
}

func (l *link) open(ctx context.Context, req openRequest, stdio api.Stdio, send func(string) error) error {
	asked := time.Now()
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if l.live() != nil {
		return nil
	}
	// Those who queued behind a failure share it, and do not each wait for their own.
	if l.failedAt.After(asked) && !req.CanAsk {
		return l.failure
	}
	askpass, err := writeAskpass(l.socket)
	if err != nil {
		return err
	}
	limited, timer := withSilenceTimer(ctx)
	defer timer.end()
	login := sshclient.Request{Host: l.host, SSHConfig: req.SSHConfig, SSH: req.SSH, Env: req.Env, Dir: req.Dir, Askpass: askpass}
	if req.CanAsk {
		q := newQuestions(timer, stdio.In, send)
		login.Ask = q.ask
		l.questions.Store(q)
		defer l.questions.Store(nil)
	}
	c, err := connect(limited, login, timer)
	if err == nil {
		l.connection.Store(c)
		go debug.FreeOSMemory() // connecting read a whole build
		return nil
	}
	err = api.Errorf(api.AsError(err).Kind, "cannot reach %s: %w", l.host, err)
	if ctx.Err() == nil {
		l.failure, l.failedAt = err, time.Now()
	}
	return err
}

// relay sends a call once. If the connection breaks under it, the call is
// aborted, which its caller reports as an unknown outcome.
func (l *link) relay(w http.ResponseWriter, r *http.Request) {
	c := l.live()
	if c == nil {
		wire.Fail(w, api.Errorf(api.Failed, "the connection to %s has just broken, and nothing was sent", l.host).WithFix("repeat the command"))
		return
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(call *httputil.ProxyRequest) {
			call.Out.URL.Scheme, call.Out.URL.Host = "http", "peer"
			if call.Out.Body != nil {
				// ReverseProxy's own wrapper ignores Close, so a call with silent input would never end.
				call.Out.Body = &pacedBody{ReadCloser: r.Body, bulk: bulk{ctx: r.Context(), pacer: c.pacer}}
			}
		},
		Transport:     c.calls,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	proxy.ServeHTTP(w, r)
}
