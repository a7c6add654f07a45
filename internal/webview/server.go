// Package webview serves the page of `view --web`: a guest's screen, what its callers
// do, an inspector and a recorder. The page has no build step, and talks over one WebSocket.
package webview

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tart-remote/internal/agent"
	"tart-remote/internal/codegen"
	"tart-remote/internal/pages"
	"tart-remote/pkg/api"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var embedded embed.FS

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

	// A connection has greetingTimeout to give the token, in at most maxGreeting bytes.
	greetingTimeout = 10 * time.Second
	maxGreeting     = 1 << 10
	// maxMessage has room for the longest text that can be typed.
	maxMessage = 1 << 20
)

// The codes with which the server closes a connection. link.js knows them too.
const (
	closeRefused websocket.StatusCode = 4401
	closeEnded   websocket.StatusCode = 4410
)

// Options says what the page shows, and what it may do.
type Options struct {
	Host api.Host
	// HostName is empty for this machine.
	HostName string
	// Target is the VM that the page opens with. Only its Owner holds for other VMs.
	Target   api.Target
	Runs     agent.Store
	ReadOnly bool
	// Port of zero picks a free one.
	Port int
	// ParseLocator reads what a person types in the inspector.
	ParseLocator func(text string) (api.Locator, error)
}

// Server serves the page on the loopback address.
type Server struct {
	Options
	token    string
	listener net.Listener
	http     *http.Server
	// ending is closed by Close, which then waits for the tabs.
	ending chan struct{}
	tabs   sync.WaitGroup

	mu sync.Mutex
	// recorders outlive tabs, so that a reload loses nothing.
	recorders map[string]*codegen.Recorder
}

// Start serves until Close. Calls get ctx's values, and outlast it so that the last input arrives.
func Start(ctx context.Context, options Options) (*Server, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: options.Port})
	if err != nil {
		return nil, api.Errorf(api.Failed, "cannot serve the page: %w", err).WithFix("give another --port, or none")
	}
	s := &Server{Options: options, token: rand.Text(), listener: listener, ending: make(chan struct{}), recorders: map[string]*codegen.Recorder{}}
	page, _ := fs.Sub(embedded, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /palette.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, pages.Palette) // the browser may have gone
	})
	mux.HandleFunc("GET /socket", s.serveSocket)
	s.http = &http.Server{
		Handler: ownOriginOnly(mux), ReadHeaderTimeout: greetingTimeout,
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	go func() { _ = s.http.Serve(listener) }() // it ends with Close
	return s, nil
}

// URL has the token in its fragment, which a browser never sends.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/#token=%s", s.listener.Addr(), s.token) }

// Close tells each tab how things stand, and hands back control.
func (s *Server) Close() {
	s.mu.Lock()
	close(s.ending)
	s.mu.Unlock()
	s.http.Close()
	s.tabs.Wait()
}

// ownOriginOnly refuses other sites, also one whose name has been pointed at this machine. Any
// port will do, for ssh -L.
func ownOriginOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		name, origin := strings.ToLower((&url.URL{Host: r.Host}).Hostname()), r.Header.Get("Origin")
		switch {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, name):
			http.Error(w, "This page is served only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host):
			http.Error(w, "Other sites may not use this page.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }() // it may be closed already
	target, err := s.admit(r.Context(), conn)
	if err != nil {
		_ = conn.Close(closeRefused, err.Error()) // the browser may have gone
		return
	}
	if recorder := s.join(target); recorder != nil {
		defer s.tabs.Done()
		conn.SetReadLimit(maxMessage)
		newTab(s, conn, target, recorder).run(r.Context())
	}
}

func (s *Server) admit(ctx context.Context, conn *websocket.Conn) (api.Target, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	conn.SetReadLimit(maxGreeting)
	var hello greeting
	if err := wsjson.Read(ctx, conn, &hello); err != nil || subtle.ConstantTimeCompare([]byte(hello.Token), []byte(s.token)) != 1 {
		return api.Target{}, errors.New("the token is missing or wrong")
	}
	if hello.VM == "" {
		return s.Target, nil
	}
	if hello.VM.Check() != nil {
		return api.Target{}, errors.New("its vm is no VM's name")
	}
	return s.targetOf(hello.VM), nil
}

// targetOf keeps --force and a password to the VM that they were given for.
func (s *Server) targetOf(vm api.Name) api.Target {
	if vm.Key() == s.Target.VM.Key() {
		return s.Target
	}
	return api.Target{VM: vm, Owner: s.Target.Owner}
}

// join counts a tab, and gives its VM's recorder. That is nil once the server is ending.
func (s *Server) join(target api.Target) *codegen.Recorder {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.ending:
		return nil
	default:
	}
	s.tabs.Add(1)
	key := target.VM.Key()
	if s.recorders[key] == nil {
		s.recorders[key] = codegen.NewRecorder(s.Host.Machine(target))
	}
	return s.recorders[key]
}
