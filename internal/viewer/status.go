package viewer

import (
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// status is the window's last line.
type status struct {
	vm         api.Name
	readOnly   bool
	person     takeover.Person
	controller api.ViewerID
	notice     string
	expiry     <-chan time.Time
}

func (s status) line(width int) string {
	const reversed, yellow = "\x1b[0;7m", "\x1b[0;30;43m"
	style, who, help := reversed, "agents have control", "click or type to take over"
	switch {
	case s.person.Is(s.controller):
		style, who, help = yellow, "you have control", `Ctrl+\ hands back | Ctrl+^ holds Cmd`
	case s.controller != "":
		who, help = "another person has control", "watching"
	}
	if s.readOnly {
		help = "read-only"
	}
	parts := []string{who, "Ctrl+] leaves", help, string(s.vm)}
	if s.notice != "" {
		parts = []string{who, plain(s.notice)}
	}
	text := ansi.Truncate(" "+strings.Join(parts, " | "), width, "")
	return style + text + strings.Repeat(" ", width-ansi.StringWidth(text)) + ansi.ResetStyle
}

// plain blanks control characters, because errors can quote text from the guest.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
