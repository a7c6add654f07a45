package wire

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"log"
	"net/http"
	"sync"
	"time"

	"tart-remote/pkg/api"
)

// progressEvery thins out progress, which senders report at any rate.
const progressEvery = 100 * time.Millisecond

// NewServer serves handler's calls. Their contexts end when their caller goes.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:   handler,
		Protocols: protocols(),
		HTTP2:     http2Config(),
		// A caller that vanishes is routine.
		ErrorLog: log.New(io.Discard, "", 0),
	}
}

// Handle serves a call that has one result and no streams.
func (c Call[Req, Res]) Handle(mux *http.ServeMux, serve func(context.Context, Req) (Res, error)) {
	c.HandleStream(mux, func(ctx context.Context, req Req, _ api.Stdio, send func(Res) error) error {
		result, err := serve(ctx, req)
		if err != nil {
			return err
		}
		return send(result)
	})
}

// HandleStream serves a call that has streams, or any number of results.
func (c Call[Req, Res]) HandleStream(mux *http.ServeMux, serve func(context.Context, Req, api.Stdio, func(Res) error) error) {
	mux.HandleFunc("POST "+c.path(), func(w http.ResponseWriter, r *http.Request) {
		out := newResponder(w)
		frames := gob.NewDecoder(r.Body)
		var req Req
		if err := frames.Decode(&req); err != nil {
			out.end(err)
			return
		}
		resize := make(chan api.Size, 1)
		stdio := api.Stdio{
			In:     &inputReader{frames: frames, resize: resize},
			Out:    chunked(func(data []byte) error { return out.send(reply{Stdout: data}, nil) }),
			Err:    chunked(func(data []byte) error { return out.send(reply{Stderr: data}, nil) }),
			Resize: resize,
		}
		out.end(serve(api.WithReporter(r.Context(), out.report), req, stdio, func(result Res) error {
			return out.send(reply{Result: true}, func() error { return out.frames.Encode(result) })
		}))
	})
}

// Fail answers a call with an error, for a handler that relays calls unread.
func Fail(w http.ResponseWriter, err error) { newResponder(w).end(err) }

// responder writes a call's frames, from any goroutine.
type responder struct {
	mu           sync.Mutex
	frames       *gob.Encoder
	flush        func() error
	ended        bool
	lastProgress time.Time
}

func newResponder(w http.ResponseWriter) *responder {
	w.Header().Set("Content-Type", "application/x-gob")
	return &responder{frames: gob.NewEncoder(w), flush: http.NewResponseController(w).Flush}
}

func (r *responder) send(frame reply, more func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	// net/http panics at a write after the handler has returned.
	if r.ended {
		return io.ErrClosedPipe
	}
	r.ended = frame.End
	err := r.frames.Encode(frame)
	if err == nil && more != nil {
		err = more()
	}
	if err != nil || frame.End {
		return err
	}
	return r.flush()
}

func (r *responder) report(event api.Event) {
	if event.IsProgress() && event.Done != event.Total && !r.progressIsDue() {
		return
	}
	_ = r.send(reply{Event: &event}, nil) // a caller that has gone cancels the call
}

func (r *responder) progressIsDue() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastProgress) < progressEvery {
		return false
	}
	r.lastProgress = time.Now()
	return true
}

func (r *responder) end(err error) {
	frame := reply{End: true}
	if err != nil {
		frame.Error = api.AsError(err)
	}
	_ = r.send(frame, nil) // nobody is left to tell
}

// inputReader turns a caller's frames back into a stream.
type inputReader struct {
	frames *gob.Decoder
	resize chan api.Size
	unread []byte
}

func (r *inputReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		var frame input
		if err := r.frames.Decode(&frame); errors.Is(err, io.EOF) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
		if frame.Resize != nil {
			select {
			case <-r.resize: // only the latest size matters
			default:
			}
			r.resize <- *frame.Resize
		}
		r.unread = frame.Data
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
