package apps_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
)

// clipboard reads the formats of the clipboard that an app would paste.
func (u user) clipboard() map[string]string {
	const read = "xclip -o -selection clipboard -t "
	formats := map[string]string{}
	for format := range strings.FieldsSeq(u.Run(read + "TARGETS").Stdout) {
		if slices.Contains([]string{"UTF8_STRING", "text/html", "text/rtf"}, format) {
			formats[format] = u.Shell(read + format)
		}
	}
	return formats
}

// copies presses Ctrl+C, and returns the clipboard once it has the text.
func (u user) copies(text string) (formats map[string]string) {
	u.does("key", "ctrl+a ctrl+c")
	testkit.Eventually(u.t, "the app has copied", func() bool {
		formats = u.clipboard()
		return strings.Contains(formats["UTF8_STRING"], text)
	})
	return formats
}

// fillsSecret requires that no character of the secret stays in the keymap.
func (u user) fillsSecret(flags ...string) (secret string) {
	secret = "pä秘密ß"
	u.VM.Feed(secret, append([]string{"fill", "--text", "Password"}, flags...)...).OK(u.t)
	assert.Empty(u.t, u.Shell("xmodmap -pke | sed -nE '/U79D8|U5BC6/p'"))
	return secret
}

func formKeepsClipboard(u user, form *apps.Form) {
	u.does("fill", "--text", "Customer", "copied")
	before := u.copies("copied")
	u.does("fill", "--text", "Customer", "pasted 😀")
	form.ExpectValue(u.t, "Customer", "pasted 😀")
	assert.Equal(u.t, before, u.clipboard())
	u.does("key", "ctrl+v")
	form.ExpectValue(u.t, "Customer", "pasted 😀copied")
}

func formTakesForeignSecret(u user, form *apps.Form) {
	form.ExpectValue(u.t, "Password", u.fillsSecret("--secret"))
}

var clipboardCases = []pageCase{
	{"fill-keeps-the-clipboard", `<div id=rich contenteditable aria-label=Rich role=textbox><b>bold</b> text</div>
		<textarea id=notes aria-label=Notes></textarea>`, func(p page) {
		p.does("click", "--text", "Rich")
		before := p.copies("bold text")
		require.Contains(p.t, before, "text/html")
		p.does("fill", "--text", "Notes", "two\nlines")
		assert.Equal(p.t, "two\nlines", p.tab.Text(p.t, "notes.value"))
		assert.Equal(p.t, before, p.clipboard())
	}},
	// At Ctrl+V Chromium fetches the text, whether or not the page pastes it.
	{"paste-that-the-page-ignores", `<textarea aria-label=Notes onkeydown="return false"></textarea>`, func(p page) {
		p.does("click", "--text", "Notes")
		p.VM.Run("type", "--paste", "pasted").Exits(p.t, 1, "no app took the pasted text")
	}},
	{"paste-after-each-copy", `<textarea id=notes aria-label=Notes>copied</textarea>`, func(p page) {
		p.does("click", "--text", "Notes")
		text := "copied"
		for i := range 2 * rounds(p.t) {
			p.copies(text)
			text = fmt.Sprint("pasted ", i)
			p.does("type", "--paste", text)
			require.Equal(p.t, text, p.tab.Text(p.t, "notes.value"))
		}
	}},
	{"foreign-secret", `<input id=word type=password aria-label=Password>`, func(p page) {
		secret := p.fillsSecret() // a password field makes it one
		assert.Equal(p.t, secret, p.tab.Text(p.t, "word.value"))
	}},
}

func writerKeepsClipboard(u user, writer apps.Writer) {
	u.does("key", "ctrl+a")
	u.does("type", "Copied")
	u.copies("Copied")
	u.does("type", "--paste", "Pasted ")
	assert.Contains(u.t, u.clipboard()["text/rtf"], "Copied") // Writer words it anew for each reader
	u.does("key", "ctrl+v")
	apps.Await(u.t, "the saved text", "Pasted Copied\n", func() string { return writer.Save(u.t).Text })
}
