package viewer

import (
	"context"
	"errors"
	"image"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"tart-remote/internal/takeover"
)

const (
	// replyTimeout is how long a terminal gets to answer at the start and end.
	replyTimeout = 2 * time.Second

	enterScreen = ansi.SetModeAltScreenSaveCursor + ansi.ResetModeTextCursorEnable + ansi.ResetModeAutoWrap +
		ansi.SetModeBracketedPaste + "\x1b[>1u" // Kitty's keyboard protocol, which reports Cmd
	enterMouse  = ansi.SetModeMouseButtonEvent + ansi.SetModeMouseAnyEvent + ansi.SetModeMouseExtSgr
	leaveScreen = ansi.ResetModeMouseExtSgrPixel + ansi.ResetModeMouseExtSgr + ansi.ResetModeMouseAnyEvent +
		ansi.ResetModeMouseButtonEvent + "\x1b[<u" + ansi.ResetModeBracketedPaste + ansi.SetModeAutoWrap +
		ansi.ResetStyle + ansi.SetModeTextCursorEnable + ansi.ResetModeAltScreenSaveCursor
)

// terminal is the person's terminal, in raw mode on its alternate screen. One
// goroutine at a time may write to it.
type terminal struct {
	in, out *os.File
	cooked  *term.State
	// events is closed when the terminal has gone.
	events   chan event
	answered chan struct{}
	closing  chan struct{}

	mu         sync.Mutex
	reported   capabilities
	unanswered int
}

func openTerminal(in, out *os.File) (*terminal, error) {
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, err
	}
	t := &terminal{
		in: in, out: out, cooked: cooked,
		events: make(chan event, takeover.MaxQueue), answered: make(chan struct{}, 1), closing: make(chan struct{}),
	}
	go t.listen()
	return t, nil
}

// close restores the terminal. It first reads the replies and mouse reports
// that are on their way, which the shell would take as typing.
func (t *terminal) close(ctx context.Context, finalOutput string) error {
	close(t.closing)
	err := t.write(finalOutput + leaveScreen)
	if t.capabilities().answers {
		err = errors.Join(err, t.sync(context.WithoutCancel(ctx), replyTimeout))
	}
	return errors.Join(err, term.Restore(int(t.in.Fd()), t.cooked))
}

func (t *terminal) write(text string) error {
	_, err := t.out.WriteString(text)
	return err
}

// sync waits until the terminal has processed all that was written, by sending
// the one query that every terminal answers.
func (t *terminal) sync(ctx context.Context, limit time.Duration) error {
	t.addUnanswered(+1)
	if err := t.write(ansi.RequestPrimaryDeviceAttributes); err != nil {
		return err
	}
	timeout := time.After(limit)
	for t.addUnanswered(0) > 0 {
		select {
		case <-t.answered:
		case <-ctx.Done():
			return nil
		case <-timeout:
			t.addUnanswered(-1)
			return nil
		}
	}
	return nil
}

// addUnanswered changes the count of queries that await a reply, and returns it.
func (t *terminal) addUnanswered(change int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unanswered = max(0, t.unanswered+change)
	return t.unanswered
}

func (t *terminal) capabilities() capabilities {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.reported
}

func (t *terminal) window() (window, error) {
	size, err := unix.IoctlGetWinsize(int(t.out.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return window{}, err
	}
	w := window{cells: image.Pt(int(size.Col), int(size.Row)), cell: t.capabilities().cell}
	if w.cells.X == 0 || w.cells.Y == 0 {
		w.cells = image.Pt(80, 24)
	}
	if w.cell == (image.Point{}) {
		w.cell = plausibleCell(int(size.Xpixel)/w.cells.X, int(size.Ypixel)/w.cells.Y)
	}
	if w.measured = w.cell != (image.Point{}); !w.measured {
		w.cell = image.Pt(10, 20)
	}
	return w, nil
}

// listen turns input into events until the terminal goes.
func (t *terminal) listen() {
	defer close(t.events)
	reads := make(chan []byte)
	go t.read(reads)
	var p parser
	for {
		var expired <-chan time.Time
		if limit := p.timeout(); limit > 0 {
			expired = time.After(limit)
		}
		select {
		case data, open := <-reads:
			if !open {
				return
			}
			t.deliver(p.feed(data))
		case <-expired:
			t.deliver(p.expire())
		}
	}
}

func (t *terminal) read(reads chan<- []byte) {
	defer close(reads)
	for {
		buffer := make([]byte, 4096)
		n, err := t.in.Read(buffer)
		if err != nil {
			return
		}
		reads <- buffer[:n]
	}
}

func (t *terminal) deliver(events []event) {
	for _, e := range events {
		if answer, ok := e.(reply); ok {
			t.note(answer)
			continue
		}
		select {
		case t.events <- e:
		case <-t.closing:
		}
	}
}

func (t *terminal) note(answer reply) {
	t.mu.Lock()
	t.reported.learn(answer)
	t.mu.Unlock()
	if answer.to == askedAttributes {
		t.addUnanswered(-1)
		select {
		case t.answered <- struct{}{}:
		default:
		}
	}
}
