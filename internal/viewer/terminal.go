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
)

const (
	// answerPatience is how long a terminal gets to answer at the start and end.
	answerPatience = 2 * time.Second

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
	said       abilities
	unanswered int
}

func openTerminal(in, out *os.File) (*terminal, error) {
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, err
	}
	t := &terminal{
		in: in, out: out, cooked: cooked,
		events: make(chan event, maxQueue), answered: make(chan struct{}, 1), closing: make(chan struct{}),
	}
	go t.listen()
	return t, nil
}

// close puts the terminal back. It first reads the replies and mouse reports
// that are on their way, which the shell would take as typing.
func (t *terminal) close(ctx context.Context, farewell string) error {
	close(t.closing)
	err := t.write(farewell + leaveScreen)
	if t.abilities().answers {
		err = errors.Join(err, t.catchUp(context.WithoutCancel(ctx), answerPatience))
	}
	return errors.Join(err, term.Restore(int(t.in.Fd()), t.cooked))
}

func (t *terminal) write(text string) error {
	_, err := t.out.WriteString(text)
	return err
}

// catchUp waits until the terminal has dealt with all that was written, by
// asking the one question that every terminal answers.
func (t *terminal) catchUp(ctx context.Context, patience time.Duration) error {
	t.owed(+1)
	if err := t.write(ansi.RequestPrimaryDeviceAttributes); err != nil {
		return err
	}
	timeout := time.After(patience)
	for t.owed(0) > 0 {
		select {
		case <-t.answered:
		case <-ctx.Done():
			return nil
		case <-timeout:
			t.owed(-1)
			return nil
		}
	}
	return nil
}

// owed changes the count of answers to come, and returns it.
func (t *terminal) owed(change int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unanswered = max(0, t.unanswered+change)
	return t.unanswered
}

func (t *terminal) abilities() abilities {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.said
}

func (t *terminal) window() (window, error) {
	size, err := unix.IoctlGetWinsize(int(t.out.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return window{}, err
	}
	w := window{cells: image.Pt(int(size.Col), int(size.Row)), cell: t.abilities().cell}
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
		if patience := p.patience(); patience > 0 {
			expired = time.After(patience)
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
	t.said.learn(answer)
	t.mu.Unlock()
	if answer.to == askedAttributes {
		t.owed(-1)
		select {
		case t.answered <- struct{}{}:
		default:
		}
	}
}
