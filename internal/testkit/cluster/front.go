package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// Request is a caller's request. Its Path starts with /v1, and its Query has no question mark.
type Request struct {
	Method, Path, Query, Body string
	Header                    http.Header
}

// front is the port that callers use. It logs, delays and cuts what they send to the controller.
type front struct {
	t           testing.TB
	controller  http.Handler
	address     string
	certificate tls.Certificate
	roundTrip   atomic.Int64

	mu        sync.Mutex
	listener  *listener // nil while stopped
	requests  []Request
	intercept func(Request) bool
}

type connKey struct{}

func newFront(t testing.TB, controller http.Handler) *front {
	t.Helper()
	f := &front{t: t, controller: controller, address: reservePort(t), certificate: newCertificate(t)}
	f.start()
	t.Cleanup(f.stop)
	return f
}

// Requests returns every request of the callers so far, in order.
func (c *Cluster) Requests() []Request {
	c.front.mu.Lock()
	defer c.front.mu.Unlock()
	return slices.Clone(c.front.requests)
}

// Intercept has f called before each caller's request is served, on that request's goroutine. It may
// block. If it returns true the request is served, and its connection cut in place of the answer.
// A nil f removes it.
func (c *Cluster) Intercept(f func(Request) (dropAnswer bool)) {
	c.front.mu.Lock()
	defer c.front.mu.Unlock()
	c.front.intercept = f
}

// SetDelay sets the round trip between the callers and the controller, for open connections too.
func (c *Cluster) SetDelay(roundTrip time.Duration) { c.front.roundTrip.Store(int64(roundTrip)) }

func (f *front) start() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listener != nil {
		return
	}
	l, err := listen(f.address, &f.roundTrip)
	if !assert.NoError(f.t, err) {
		return
	}
	f.listener = l
	server := &http.Server{
		Handler: f,
		// Like the real controller, it prefers HTTP/1.1, so each watch takes a connection.
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{f.certificate}, NextProtos: []string{"http/1.1", "h2"}},
		ErrorLog:  log.New(io.Discard, "", 0), // tests break handshakes on purpose
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn.(*tls.Conn).NetConn())
		},
	}
	go func() { _ = server.ServeTLS(l, "", "") }() // it ends when the listener is closed
}

func (f *front) stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listener != nil {
		f.listener.cut()
		f.listener = nil
	}
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Body: string(body), Header: r.Header.Clone()}
	f.mu.Lock()
	f.requests = append(f.requests, request)
	intercept := f.intercept
	f.mu.Unlock()

	conn := r.Context().Value(connKey{}).(*conn)
	switch {
	case intercept != nil && intercept(request):
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		f.controller.ServeHTTP(droppedAnswer{httptest.NewRecorder(), cancel}, r.WithContext(ctx))
		conn.cut()
	case !conn.wasCut.Load(): // a controller that was stopped meanwhile serves nothing
		f.controller.ServeHTTP(w, r)
	}
}

// droppedAnswer ends a watch at its first line.
type droppedAnswer struct {
	*httptest.ResponseRecorder
	cancel context.CancelFunc
}

func (a droppedAnswer) Write(data []byte) (int, error) {
	a.cancel()
	return len(data), nil
}
