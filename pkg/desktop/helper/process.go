package helper

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/helper/protocol"
	"tart-remote/pkg/guest"
)

const (
	// A helper that answers no ping for this long in all has hung.
	pingAfter   = 3 * time.Second
	pingTimeout = 9 * time.Second
	// callLimit outlasts every wait of the helper's own.
	callLimit = time.Minute
	// exitGrace is how long a helper gets to let go of its keys and end.
	exitGrace = 2 * time.Second
	maxStderr = 2 << 10
)

// process is one run of the helper, and the connection to it.
type process struct {
	*guest.Process
	http   *http.ClientConn
	lacks  protocol.Lacks
	stderr firstBytes

	failureOnce sync.Once
	failure     error
}

// launch starts a helper and waits for its greeting.
func launch(ctx context.Context, conn *guest.Conn, script guest.Script, options protocol.Options) (*process, error) {
	p := &process{}
	replies, stdout := io.Pipe()
	var err error
	if p.Process, err = conn.Start(ctx, script, ignoreErrors{stdout}, &p.stderr); err != nil {
		return nil, unreachable{err}
	}
	go func() { <-p.Done(); stdout.Close() }()
	transport := &http.Transport{
		Protocols:              protocol.HTTP2(),
		DisableCompression:     true,
		MaxResponseHeaderBytes: protocol.MaxShort,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return protocol.Pipe{ReadCloser: replies, Writer: p.Stdin}, nil
		},
	}
	if err = awaitReady(ctx, replies); err == nil {
		p.http, err = transport.NewClientConn(ctx, "http", "helper:80")
	}
	if err == nil {
		p.lacks, err = exchange(ctx, p, protocol.Hello, options, callLimit)
	}
	if err != nil {
		err = p.diagnose(err)
		replies.Close()
		p.stop()
		return nil, err
	}
	return p, nil
}

func awaitReady(ctx context.Context, replies *io.PipeReader) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callLimit, fmt.Errorf("no greeting in %s", callLimit))
	defer cancel()
	defer context.AfterFunc(ctx, func() { replies.Close() })()
	_, err := io.ReadFull(replies, make([]byte, len(protocol.Ready)))
	return cmp.Or(context.Cause(ctx), err)
}

// callError is an error that the helper itself returned. Any other error
// from exchange means that the helper is no longer usable.
type callError struct{ error }

// unreachable is a failure of the SSH connection, not of the helper.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// exchange makes one call, within the limits on its time and its reply.
func exchange[Req, Res any](ctx context.Context, p *process, call protocol.Call[Req, Res], req Req, limit time.Duration) (res Res, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer in %s", limit))
	defer cancel()
	body, err := protocol.Encode(req)
	if err != nil {
		return res, callError{err}
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://helper"+call.Path, bytes.NewReader(body))
	if err != nil {
		return res, callError{err}
	}
	response, err := p.http.RoundTrip(post)
	if err != nil {
		return res, errors.Join(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return receive[Res](response.Body, call.MaxReply)
	}
	failure, err := receive[api.Error](response.Body, protocol.MaxShort)
	if err != nil {
		return res, err
	}
	return res, callError{&failure}
}

func receive[T any](body io.Reader, limit int64) (value T, err error) {
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err != nil {
		return value, err
	}
	if int64(len(data)) > limit {
		return value, fmt.Errorf("its reply is longer than the limit of %d bytes", limit)
	}
	return protocol.Decode[T](data)
}

// diagnose finds the cause of a failed exchange.
func (p *process) diagnose(exchangeErr error) error {
	select {
	case <-p.Done():
	case <-time.After(exitGrace / 4):
		return fmt.Errorf("it hung or sent an invalid reply: %s", strings.ReplaceAll(exchangeErr.Error(), "\n", ": "))
	}
	code, err := p.Wait(context.Background())
	if err != nil {
		return unreachable{err}
	}
	if code == 0 {
		return errors.New("it ended, as it does when the guest's desktop closes")
	}
	// A panic's first line is its reason.
	reason, _, _ := strings.Cut(strings.TrimSpace(p.stderr.String()), "\n")
	return fmt.Errorf("it ended: %w", &guest.ExitError{Code: code, Stderr: reason})
}

// stop ends the helper: by the end of its input, or else by force.
func (p *process) stop() {
	go p.Stdin.Close() // blocks while the connection is frozen
	select {
	case <-p.Done():
	case <-time.After(exitGrace):
		p.Kill()
	}
	if p.http != nil {
		p.http.Close()
	}
}

// ignoreErrors drops what nobody reads any more, so that the SSH session still
// ends with the helper's exit code.
type ignoreErrors struct{ io.Writer }

func (u ignoreErrors) Write(data []byte) (int, error) {
	_, _ = u.Writer.Write(data)
	return len(data), nil
}

// firstBytes keeps the start of a stream.
type firstBytes struct {
	mu   sync.Mutex
	kept []byte
}

func (f *firstBytes) Write(data []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = append(f.kept, data[:min(len(data), maxStderr-len(f.kept))]...)
	return len(data), nil
}

func (f *firstBytes) String() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return string(f.kept)
}
