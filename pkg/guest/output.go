package guest

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
)

// announcePID starts every command. It marks where a login script's chatter
// ends, and names the process group to kill: sshd leaves a command running when
// its session closes, and ignores signal requests for root.
const announcePID = `printf '\001%s\002' $$; `

// markStderr marks the end of that chatter on stderr.
const markStderr = `printf '\0010\002' >&2; `

var pidMark = regexp.MustCompile("\x01([0-9]{1,9})\x02")

// maxChatter is how much a login script may print before it counts as output.
const maxChatter = 64 << 10

// preamble strips all up to the mark of announcePID from a command's stdout,
// or that of markStderr from its stderr.
type preamble struct {
	out       io.Writer
	held      []byte
	passing   bool
	pid       int // set before announced closes
	announced chan struct{}
}

func newPreamble(out io.Writer) *preamble {
	return &preamble{out: out, announced: make(chan struct{})}
}

func (p *preamble) Write(data []byte) (int, error) {
	if p.passing {
		return p.out.Write(data)
	}
	p.held = append(p.held, data...)
	if at := pidMark.FindSubmatchIndex(p.held); at != nil {
		p.pid, _ = strconv.Atoi(string(p.held[at[2]:at[3]]))
		p.held = p.held[at[1]:]
		close(p.announced)
	} else if len(p.held) < maxChatter {
		return len(data), nil
	}
	return len(data), p.flush()
}

// flush passes on what is held. A shell that rejects a command's syntax never
// prints the mark.
func (p *preamble) flush() error {
	held := p.held
	p.held, p.passing = nil, true
	if len(held) == 0 {
		return nil
	}
	_, err := p.out.Write(held)
	return err
}

// boundedBuffer keeps the first bytes written to it, so that a guest cannot
// exhaust the host's memory.
type boundedBuffer struct {
	data     bytes.Buffer
	limit    int
	overflow func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	room := b.limit - b.data.Len()
	if len(p) > room && b.overflow != nil {
		b.overflow()
	}
	b.data.Write(p[:min(len(p), room)])
	return len(p), nil
}

func (b *boundedBuffer) Len() int       { return b.data.Len() }
func (b *boundedBuffer) Bytes() []byte  { return b.data.Bytes() }
func (b *boundedBuffer) String() string { return b.data.String() }
