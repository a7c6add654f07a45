package viewer

import (
	"bytes"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	// maxSequence and maxPaste bound what the parser holds, in bytes.
	maxSequence = 256
	maxPaste    = 1 << 20

	// escapeTimeout tells the Escape key from the start of a sequence.
	escapeTimeout = 50 * time.Millisecond
	// sequenceTimeout is longer than a network stall, because the rest of an
	// abandoned paste would arrive as keys.
	sequenceTimeout = 10 * time.Second
)

// parser turns a terminal's input into events, however it is cut into reads.
type parser struct {
	held    []byte
	pasting bool
	// overflowed says that the paste under way has passed maxPaste.
	overflowed bool
	// expired is what expire has just taken for a key.
	expired []byte
}

// feed returns the events that data completes.
func (p *parser) feed(data []byte) []event {
	// Nobody types the rest of a paste's opening in one read: the link had stalled.
	if rest, ok := bytes.CutPrefix([]byte(ansi.BracketedPasteStart), p.expired); ok && bytes.HasPrefix(data, rest) {
		p.held = append(p.held, p.expired...)
	}
	p.held, p.expired = append(p.held, data...), nil
	var events []event
	for len(p.held) > 0 {
		found, used := p.next()
		if used == 0 {
			break
		}
		p.held = p.held[used:]
		if found != nil {
			events = append(events, found)
		}
	}
	return events
}

// timeout is how long to wait for more input before calling expire, or zero
// when nothing is unfinished.
func (p *parser) timeout() time.Duration {
	switch {
	case p.bareEscape() != nil:
		return escapeTimeout
	case p.pasting || len(p.held) > 0:
		return sequenceTimeout
	}
	return 0
}

// expire ends unfinished input after a timeout.
func (p *parser) expire() []event {
	key, held, pasting := p.bareEscape(), p.held, p.pasting
	*p = parser{}
	switch {
	case key != nil:
		p.expired = held
		return []event{key}
	case pasting:
		return []event{inputDropped("the paste never ended, so none of it was sent")}
	}
	return nil
}

// bareEscape reads what is held as Escape, or as Alt with one of the keys
// that also open a sequence.
func (p *parser) bareEscape() event {
	switch {
	case p.pasting || len(p.held) == 0 || len(p.held) > 2 || p.held[0] != ansi.ESC:
		return nil
	case len(p.held) == 1:
		return chord{key: "esc"}
	}
	return characterKey(rune(p.held[1]), alt)
}

// next reads the first thing held. It uses no bytes if that is unfinished, and
// finds no event in what means nothing to a guest.
func (p *parser) next() (found event, used int) {
	switch {
	case p.pasting:
		return p.nextPaste()
	case bytes.HasPrefix(p.held, []byte(ansi.BracketedPasteStart)):
		p.pasting = true
		return nil, len(ansi.BracketedPasteStart)
	case p.held[0] == ansi.ESC:
		return nextEscape(p.held)
	case !utf8.FullRune(p.held):
		return nil, 0
	}
	r, size := utf8.DecodeRune(p.held)
	return characterKey(r, 0), size
}

func (p *parser) nextPaste() (event, int) {
	text, _, ended := bytes.Cut(p.held, []byte(ansi.BracketedPasteEnd))
	if !ended {
		if certain := len(p.held) - len(ansi.BracketedPasteEnd); certain > maxPaste {
			p.overflowed = true
			return nil, certain
		}
		return nil, 0
	}
	var found event = pasted(text)
	if p.overflowed || len(text) > maxPaste {
		found = inputDropped(fmt.Sprintf("the paste is over %d KiB, so none of it was sent: use push", maxPaste>>10))
	}
	p.pasting, p.overflowed = false, false
	return found, len(text) + len(ansi.BracketedPasteEnd)
}

func nextEscape(data []byte) (event, int) {
	if len(data) < 2 {
		return nil, 0
	}
	if data[1] == ansi.ESC || data[1] >= utf8.RuneSelf {
		return chord{key: "esc"}, 1
	}
	if !bytes.ContainsAny(data[1:2], "[O_P") {
		return characterKey(rune(data[1]), alt), 2
	}
	if len(data) < 3 {
		return nil, 0
	}
	switch opening := string(data[1:3]); {
	case opening == "_G":
		return nextString(data, askedKitty)
	case opening == "P>":
		return nextString(data, askedName)
	case data[1] == '[' || data[1] == 'O':
		return nextControl(data)
	}
	return characterKey(rune(data[1]), alt), 2
}

// nextControl reads a CSI or SS3 sequence. A control character breaks it off,
// so that Ctrl+] always leaves.
func nextControl(data []byte) (event, int) {
	for i := 2; i < len(data); i++ {
		switch c := data[i]; {
		case c < ' ' || c > '~' || i == maxSequence:
			return nil, i
		case c >= '@':
			return controlEvent(string(data[2:i]), c), i + 1
		}
	}
	return nil, 0
}

// nextString reads an APC or DCS reply, which ends with ESC \.
func nextString(data []byte, to query) (event, int) {
	for i := 3; i < len(data); i++ {
		switch {
		case i == maxSequence:
			return nil, i
		case data[i] == ansi.ESC && i+1 == len(data):
			return nil, 0
		case data[i] == ansi.ESC && data[i+1] == '\\':
			return reply{to: to, text: string(data[3:i])}, i + 2
		case data[i] < ' ':
			return nil, i
		}
	}
	return nil, 0
}
