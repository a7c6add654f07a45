package guest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed relay.sh
var relayScript string

const (
	// jobGrace is how long output is still read after a command has exited, if something
	// else holds its streams. That may be a filter, such as tee, which has yet to finish.
	jobGrace = time.Second
	// maxLate bounds the memory for that output. It is kept until the session has ended,
	// so that a slow reader does not use the time up.
	maxLate = 16 << 20
	// maxHold is how long output that may be the start of a mark is held back. The command may be waiting for an answer to it.
	maxHold = 500 * time.Millisecond
)

// relay lets a command end before its background jobs do. sshd keeps a session open while any
// job holds its streams, and breaks them if it is closed. So the command writes through
// pipes that outlive the session, and a mark on each tells where its own output ends.
type relay struct {
	// ownShell says that the line is a user's, and so for their login shell.
	ownShell       bool
	token          string
	stdout, stderr *markRemover
	marks          atomic.Int32
	// exited is closed once all that the command wrote is delivered.
	exited chan struct{}
}

func newRelay(ownShell bool, stdout, stderr io.Writer) *relay {
	r := &relay{ownShell: ownShell, token: rand.Text(), exited: make(chan struct{})}
	mark := []byte("\371" + r.token) // no UTF-8 text has that byte
	r.stdout = &markRemover{relay: r, mark: mark, out: newPreamble(cmp.Or(stdout, io.Discard))}
	r.stderr = &markRemover{relay: r, mark: mark, out: newPreamble(cmp.Or(stderr, io.Discard))}
	return r
}

// wrap passes the line in the environment. In an argument of a shell that stays, `pkill -f` would match it.
func (r *relay) wrap(system System, line string) string {
	shell := "/bin/sh"
	if r.ownShell && system.readsSh {
		shell = `"$SHELL"`
	}
	return "export TART_REMOTE_LINE=" + doubleQuote(line) + " TART_REMOTE_RELAY=" + Quote(relayScript) + "; " +
		shellCommand(`eval "$TART_REMOTE_RELAY"`) + " " + shell + " " + Quote(`\0371`+r.token)
}

// flush passes on what is held back, once the session has ended.
func (r *relay) flush() error {
	return cmp.Or(r.stdout.flush(), r.stderr.flush(), r.stdout.out.flush(), r.stderr.out.flush())
}

// wait is Process.Wait, but ends the session once the command has exited.
func (r *relay) wait(ctx context.Context, process *Process) (int, error) {
	select {
	case <-process.done:
	case <-ctx.Done():
		return process.Wait(ctx)
	case <-r.exited:
		defer time.AfterFunc(jobGrace, func() { process.session.Close() }).Stop()
		<-process.done
	}
	return process.code, process.err
}

// doubleQuote is shorter than Quote for text that has been through that already.
func doubleQuote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(text) + `"`
}

// markRemover passes on a stream without the relay's mark.
type markRemover struct {
	relay *relay
	mark  []byte
	// out drops what the start-up file of the relay's shell prints.
	out *preamble

	mu    sync.Mutex
	found bool
	late  []byte // what has followed the mark
	// tail is the end of the stream if that may start the mark. Its first sent bytes are passed on.
	tail  []byte
	sent  int
	timer *time.Timer
	err   error
}

func (m *markRemover) Write(data []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
	}
	if m.found {
		if m.late = append(m.late, data...); len(m.late) > maxLate {
			return len(data), m.sendLate()
		}
		return len(data), m.err
	}
	stream, sent := slices.Concat(m.tail, data), m.sent
	m.tail, m.sent = nil, 0
	if before, after, found := bytes.Cut(stream, m.mark); found {
		if m.found = true; sent > len(before) {
			m.err = errors.New("the connection stalled, and stray bytes follow the command's output")
		}
		m.late = after
		err := m.send(before[min(sent, len(before)):])
		if m.relay.marks.Add(1) == 2 {
			close(m.relay.exited)
		}
		return len(data), err
	}
	end := bytes.LastIndexByte(stream, m.mark[0])
	if end < 0 || !bytes.HasPrefix(m.mark, stream[end:]) {
		return len(data), m.send(stream[sent:])
	}
	m.tail, m.sent = bytes.Clone(stream[end:]), max(0, sent-end)
	err := m.send(stream[min(sent, end):end])
	m.timer = time.AfterFunc(maxHold, func() {
		if m.relay.marks.Load() == 0 { // otherwise the command has exited, and the rest is on its way
			_ = m.flush() // the next call returns the error
		}
	})
	return len(data), err
}

func (m *markRemover) flush() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	held := m.tail[m.sent:]
	m.sent = len(m.tail)
	return cmp.Or(m.send(held), m.sendLate())
}

func (m *markRemover) sendLate() error {
	late := m.late
	m.late = nil
	return m.send(late)
}

func (m *markRemover) send(data []byte) error {
	if m.err == nil && len(data) > 0 {
		_, m.err = m.out.Write(data)
	}
	return m.err
}
