package evidence

import (
	"bytes"
	"strings"
	"sync"
)

const (
	// tailSize is how much of a command's output is kept.
	tailSize = 8 << 10
	// tailMargin is enough more to find a secret that the start of the tail cuts, however it is escaped.
	tailMargin = 10 * minFragment
)

// Tail keeps the end of what is written to it, from any goroutine.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const kept = tailSize + tailMargin
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-kept):]...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

// Take empties the tail into a new one.
func (t *Tail) Take() *Tail {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := &Tail{text: t.text}
	t.text = nil
	return taken
}

// Text is valid UTF-8 with no secret. It starts with … if there was more.
func (t *Tail) Text(secrets Secrets) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if bytes.ContainsRune(t.text, 0) {
		return "(binary data)"
	}
	start := max(0, len(t.text)-tailSize)
	text := strings.ToValidUTF8(secrets.hideFrom(string(t.text), start), "\ufffd")
	if start > 0 {
		return "…" + text
	}
	return text
}
