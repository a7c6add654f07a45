package results

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// PlainOutput is Output without a terminal's escape sequences and line ends, as valid UTF-8.
func (s Step) PlainOutput() string {
	text := ansi.Strip(strings.ToValidUTF8(s.Output, "\uFFFD"))
	return strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

// Label is the status in words.
func (s Status) Label() string { return strings.ReplaceAll(string(s), "-", " ") }

// Tally says how a test's attempts went. It is empty unless there were several.
func (t Test) Tally() string {
	switch failed := len(t.FailedAttempts()); {
	case len(t.Attempts) < 2:
		return ""
	case failed == 0:
		return fmt.Sprintf("passed %d times", len(t.Attempts))
	default:
		return fmt.Sprintf("failed %d of %d attempts", failed, len(t.Attempts))
	}
}
