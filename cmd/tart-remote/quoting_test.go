package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

func fixOf(t *testing.T, err error) string {
	t.Helper()
	require.Error(t, err)
	return api.AsError(err).Fix
}

func TestTheQuotingThatAFixShowsDeliversTheText(t *testing.T) {
	for _, text := range []string{
		`print("hi")`, `{"a":1}`, `['a']`, `name="bob"`, `x = ""`, `split ","`, `cut -d ' ' -f1`, `print("it's")`,
		`“Hello”`, `‘Tis the season`, `“Hello,” she said`,
		strings.Repeat("we don't and won't, ", 10) + "ever",
	} {
		t.Run(text, func(t *testing.T) {
			_, _, err := runOnFakeHost(t, "type "+text, "do")
			fix := fixOf(t, err)
			host, _, err := runOnFakeHost(t, "type "+fix[strings.LastIndex(fix, ": ")+2:], "do")
			require.NoError(t, err, fix)
			assert.Equal(t, text, host.delivered(t))
		})
	}
}

func TestAValueKeepsTheQuotesInItsBrackets(t *testing.T) {
	host, _, err := runOnFakeHost(t, `fill --text Code print("hi")`, "do")
	assertRefused(t, host, err, `'print("hi")'`)
}

func TestAFixKeepsTheFlagsBeforeTheText(t *testing.T) {
	host, err := runAsBashWould(t, "--vm other clipboard set --owner 'A B' git push --force")
	assertRefused(t, host, err, "tart-remote clipboard --vm other set --owner 'A B' -- 'git push --force'")
}

func TestAFixShowsNoCommandThatIsCutShort(t *testing.T) {
	path := strings.Repeat("/folder", 1000)
	for _, line := range []string{"guest rm -r " + path + " 'Tom & Jerry'", "type rm -r " + path + " --force"} {
		_, err := runAsBashWould(t, line)
		assert.NotContains(t, fixOf(t, err), "/folder")
	}
}

func TestAPagersArrowIsNoQuote(t *testing.T) {
	for _, label := range []string{"»", "«", "»»", "«Back"} {
		host, err := runAsBashWould(t, "click --text "+label)
		require.NoError(t, err)
		assert.Equal(t, "click|--text|"+label, host.delivered(t))
		_, _, err = runOnFakeHost(t, "click --text "+label, "do")
		require.NoError(t, err)
	}
	host, err := runAsBashWould(t, "wait --gone «Untitled»")
	assertRefused(t, host, err, `'Untitled'`)
}

func TestAFixHasAllOfALabelInCurlyQuotes(t *testing.T) {
	for _, line := range []string{"click --text “Don’t Save”", "click --text=‘Don’t Save’"} {
		host, err := runAsBashWould(t, line)
		assertRefused(t, host, err, "write 'Don’t Save',")
		host, _, err = runOnFakeHost(t, line, "do")
		assertRefused(t, host, err, "write 'Don’t Save',")
	}
}

func TestHelpIsNotShownInPlaceOfTyping(t *testing.T) {
	host, err := runAsBashWould(t, "type -h shows help")
	assertRefused(t, host, err, "after --")
}

func TestAGuestsArgumentKeepsItsSpacesAndApostrophes(t *testing.T) {
	host, err := runAsBashWould(t, "guest rm -r 'build ' ' old'")
	require.NoError(t, err)
	assert.Equal(t, "rm -r 'build ' ' old'", host.delivered(t))

	host, err = runAsBashWould(t, `guest rm "Bob's and Ann's"`)
	assertRefused(t, host, err, "exec -- rm ")
}

func TestNoErrorShowsASecretThatWasPutOnTheLine(t *testing.T) {
	for _, line := range []string{
		`type --secret=hunter2`, `type --secret hun$'ter2'`, `type --secret $'hunter2\q'`, `type hunter2 --secret`,
		`fill --text Password --secret hun'ter'2`, `fill --text Password --secret hunter\2`, `fill --text Password --secret “hunter2”`,
		`fill --text Password --secret -hunter2`, `fill --text Password -hunter2 --secret`, `fill --text Password --secret=hunter2`,
		`fill --secret hunter2`, `fill @e1 --secret hunter2`, `fill --text Password --secret-env NAME hunter2`,
	} {
		t.Run(line, func(t *testing.T) {
			_, _, inScript := runOnFakeHost(t, line, "do")
			_, _, asCommand := runOnFakeHost(t, "", strings.Fields(line)...)
			for _, err := range []error{inScript, asCommand} {
				assert.NotContains(t, fixOf(t, err)+err.Error(), "hun")
			}
		})
	}
}

// The first release's traces wrote these forms.
func TestEveryTextOfATraceReplays(t *testing.T) {
	for _, text := range []string{
		"don't won't", "'twas", `C:\Users\me`, `print("it's")`, "Issue #42", "#", "-h", "--", "git push --force",
		"“Hello”", "a && b;", "a\nb's", " ", "$'", "('", "')", "%",
	} {
		dashes := map[bool][]string{true: {"--"}}[strings.HasPrefix(text, "-")]
		for _, command := range [][]string{{"type"}, {"type", "--paste"}, {"clipboard", "set"}, {"exec", "--"}, {"guest"}} {
			if command[0] != "exec" {
				command = append(command, dashes...)
			}
			line := script.Join(append(command, text)...)
			if host, _, err := runOnFakeHost(t, line, "do"); line != "guest ' '" && assert.NoError(t, err, line) {
				assert.Equal(t, text, host.delivered(t), line)
			}
		}
	}
}
