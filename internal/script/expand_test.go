package script_test

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tart-remote/internal/script"
)

// expand returns the words of each command of a script in which V has a value.
func expand(text, value string) (lines [][]string, err error) {
	_, err = script.NewReader(map[string]string{"V": value}).Walk(script.Parse("param V\n"+text), "", true, func(c script.Command) error {
		words, err := c.Expand()
		lines = append(lines, words)
		return err
	})
	return lines, err
}

var awkward = rapid.OneOf(rapid.String(), rapid.StringMatching("([ \"'\\\\\n$#{}!`a]|\\$\\{V\\}|\\$V|\\$\\{W){0,6}"))

func TestWrittenWordsAreNeverExpandedAndValuesAreNeverSplit(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		word, value := awkward.Draw(t, "word"), awkward.Draw(t, "value")
		reference := rapid.SampledFrom([]string{`${V}`, `"${V}"`, `'${V}'`, `$'${V}'`}).Draw(t, "reference")
		lines, err := expand("param COPY "+reference+"\nparam D "+script.Join(word)+"\ntype "+script.Join(word)+" "+reference+" ${D}${COPY}", value)
		require.NoError(t, err)
		require.Equal(t, [][]string{{"type", word, value, word + value}}, lines)
	})
}

func TestBashReadsAnEscapedReferenceAlike(t *testing.T) {
	words := []string{"${V}", "\\${V} \"`id`\" it's", "${V}!", "\\${V}\n$HOME"}
	out, err := exec.Command("bash", "-c", `printf '%s\0' `+script.Join(words...)).Output()
	require.NoError(t, err)
	require.Equal(t, strings.Join(words, "\x00")+"\x00", string(out))
}

func FuzzALineWithNoReferenceKeepsItsText(f *testing.F) {
	f.Add(`guest "a$b\$"'$\' $'\'$\\' \$$ "$(ls ${V})"`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "include") {
			t.Skip("it would read this machine's files")
		}
		_, _ = script.NewReader(nil).Walk(script.Parse("param V x\n"+text), "", true, func(c script.Command) error {
			_, _ = c.ShellCode(0) // it must not panic
			if words, err := c.ExpandForGuest(); err == nil && !strings.Contains(strings.Join(c.Texts(), " "), "${") {
				require.Equal(t, c.Texts(), words)
			}
			return nil
		})
	})
}
