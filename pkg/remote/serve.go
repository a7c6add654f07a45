package remote

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/remote/install"
	"tart-remote/pkg/sshclient"
	"tart-remote/pkg/wire"
)

const callInstall wire.Call[install.Request, api.None] = "host/install"

const (
	// A link that is silent for twice this long has gone, and its calls end.
	linkSilence = 10 * time.Second
	// cleanupLimit is how long those calls then get to undo half-done work.
	cleanupLimit = 3 * time.Minute
)

// Serve is the host's end of a link. It prints mark, and then answers calls on
// in and out until the link has gone.
func Serve(ctx context.Context, host api.Host, mark string, in io.Reader, out io.Writer) error {
	executable, err := builds.Executable()
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	pipe := sshclient.Pipe{Reader: in, Writer: out, Close: hangUp, Why: func() error { return io.EOF }}
	paced := newPacer(pipe.Conn())

	mux := http.NewServeMux()
	wire.HandleHost(mux, host)
	handleBuilds(mux)
	callInstall.Handle(mux, func(ctx context.Context, req install.Request) (api.None, error) {
		return api.None{}, install.Here(ctx, req)
	})
	callReceipts.HandleStream(mux, func(ctx context.Context, _ api.None, stdio api.Stdio, _ func(api.None) error) error {
		go paced.sendReceipts(ctx, stdio.Out)
		_, err := io.Copy(paced.receipts(), stdio.In)
		return err
	})

	var calls sync.RWMutex // each call holds it for reading
	server := wire.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.RLock()
		defer calls.RUnlock()
		if !strings.HasSuffix(r.URL.Path, string(callReceipts)) { // or both ends could wait for ever
			w = &pacedResponse{ResponseWriter: w, bulk: bulk{ctx: r.Context(), pacer: paced}}
		}
		mux.ServeHTTP(w, r)
	}))
	server.BaseContext = func(net.Listener) context.Context { return ctx }
	server.HTTP2.SendPingTimeout, server.HTTP2.PingTimeout = linkSilence, linkSilence

	if _, err := fmt.Fprintln(out, mark); err != nil {
		return err
	}
	if own := filepath.Dir(executable); strings.HasSuffix(filepath.Dir(own), buildsFolder) {
		go builds.Prune(ctx, own)
	}
	_ = server.Serve(&oneConn{ctx: ctx, conn: paced}) // it ends with ctx

	cleanedUp := make(chan struct{})
	go func() {
		calls.Lock()
		close(cleanedUp)
	}()
	select {
	case <-cleanedUp:
	case <-time.After(cleanupLimit):
	}
	return nil
}

// oneConn is a listener that has a single connection, and lasts as long as ctx.
type oneConn struct {
	ctx  context.Context
	conn net.Conn
}

func (l *oneConn) Accept() (net.Conn, error) {
	if conn := l.conn; conn != nil {
		l.conn = nil
		return conn, nil
	}
	<-l.ctx.Done()
	return nil, net.ErrClosed
}

func (*oneConn) Close() error   { return nil }
func (*oneConn) Addr() net.Addr { return &net.TCPAddr{} }
