// Package wire carries pkg/api between processes, as gob over cleartext HTTP/2.
// The same calls serve a supervisor's socket and a link to another host.
//
// A call is one POST. Its body is the request and then any input; its reply is
// frames of logs, output and results. HTTP/2 gives each call its own flow
// control and cancellation, and a call on an open connection costs one round trip.
package wire

import (
	"net/http"
	"time"

	"tart-remote/pkg/api"
)

// Protocol is in every call's path. gob ignores fields that it does not know,
// so raise this whenever an older peer would misread or drop part of a call.
const Protocol = "5"

// Call names a procedure that takes a Req and gives any number of Res.
type Call[Req, Res any] string

func (c Call[Req, Res]) path() string { return "/" + Protocol + "/" + string(c) }

// input is a frame from the caller. The end of the body is the end of input.
type input struct {
	Data   []byte
	Resize *api.Size
}

// reply is a frame to the caller. A result follows its frame as a gob of its own.
type reply struct {
	Event          *api.Event
	Stdout, Stderr []byte
	Result         bool
	End            bool
	Error          *api.Error
}

const (
	// chunk keeps a click from waiting behind one large frame.
	chunk = 64 << 10
	// streamWindow is a little under OpenSSH's window of 2 MiB, so that a
	// transfer nearly fills a link and still leaves room for a click.
	streamWindow = 1800 << 10
)

func protocols() *http.Protocols {
	var p http.Protocols
	p.SetUnencryptedHTTP2(true)
	return &p
}

func http2Config() *http.HTTP2Config {
	return &http.HTTP2Config{
		MaxConcurrentStreams:      1000,
		MaxReadFrameSize:          chunk,
		MaxReceiveBufferPerStream: streamWindow,
		// Wide enough that calls which read no input cannot starve the others.
		MaxReceiveBufferPerConnection: 1 << 30,
	}
}

// A peer that answers no ping for this long in all is dead.
const (
	pingAfter   = 4 * time.Second
	pingTimeout = 10 * time.Second
)

// chunked splits what is written to it among calls of itself.
type chunked func([]byte) error

func (send chunked) Write(p []byte) (int, error) {
	for sent := 0; sent < len(p); sent += chunk {
		if err := send(p[sent:min(sent+chunk, len(p))]); err != nil {
			return sent, err
		}
	}
	return len(p), nil
}
