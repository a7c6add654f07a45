package script_test

import (
	"flag"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

const sample = `# it's a comment

click --text "Save As"   # so is this
  type 'a # b' c#d \# "it's" $HOME '' $'Grüße\n\'\\' "a\"b\n"
guest ls | wc '&&'
`

// command is what a line gives to its reader.
type command struct {
	Number   int
	Words    []string
	Operator string
}

func parse(text string) (commands []command, err error) {
	for line, err := range script.Lines(text) {
		if err != nil {
			return commands, fmt.Errorf("line %d: %w", line.Number, err)
		}
		commands = append(commands, command{line.Number, line.Texts(), line.Operator()})
	}
	return commands, nil
}

func TestAScriptReadsTheSameHoweverItWasSaved(t *testing.T) {
	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, saved := range []string{sample, "\ufeff" + windows, utf16, strings.TrimSpace(sample), strings.ReplaceAll(sample, "\n", "\r")} {
		text, err := script.ReadText(strings.NewReader(saved), script.MaxBytes)
		require.NoError(t, err)
		lines, err := parse(text)
		require.NoError(t, err)
		assert.Equal(t, []command{
			{Number: 3, Words: []string{"click", "--text", "Save As"}},
			{Number: 4, Words: []string{"type", "a # b", "c#d", "#", "it's", "$HOME", "", "Grüße\n'\\", `a"b\n`}},
			{Number: 5, Words: []string{"guest", "ls", "|", "wc", "&&"}, Operator: "|"},
		}, lines)
	}
}

func TestOnlyAnUnquotedOperatorIsOne(t *testing.T) {
	for text, operator := range map[string]string{
		`a "b";`: ";", `a >>"b"`: ">>", `a 2>&1`: "2>", `a | b; c`: "|",
		`a 'b;' b\; $'\';' '>b' "2>" Shell> a=1&b=2 <b>`: "",
	} {
		lines, err := parse(text)
		require.NoError(t, err)
		assert.Equal(t, operator, lines[0].Operator, text)
	}
}

func TestABadScriptIsRefusedWithItsLine(t *testing.T) {
	for text, cause := range map[string]string{
		"key a\ntype it's\ntype it's": "line 2: a quote is not closed",
		`type "a`:                     "line 1: a quote is not closed",
		"type a \\\nb":                "line 1: a quote is not closed, or a backslash ends the line",
		"\ntype caf\xe9":              "line 2: it is not UTF-8",
		`type $'\q'`:                  "line 1: cannot read word 2",
		`type a$'\n'`:                 "line 1: cannot read word 2",
		"type" + strings.Repeat(" a", script.MaxWords):  "line 1: the script is over the limit of 1000000 words",
		strings.Repeat("key a\n", script.MaxCommands+1): "over the limit of 10000 commands",
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, cause)
		assert.True(t, api.Usage.Is(err))
	}
	_, err := script.ReadText(strings.NewReader("12345"), 4)
	require.ErrorContains(t, err, "over the limit of 4 bytes")
}

func TestAnyWordsAreReadBackAsWritten(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	word := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ "'\\\n\r$#|&a]{0,6}`))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 5).Draw(t, "words")
		lines, err := parse(script.Join(words...))
		require.NoError(t, err)
		require.Equal(t, []command{{Number: 1, Words: words}}, lines)
		for line := range script.Lines(script.Join(words...)) {
			require.NoError(t, line.CheckArguments())
			require.NoError(t, line.CheckText(0, 1))
		}
	})
}

func TestBashReadsAWrittenLineAlike(t *testing.T) {
	words := []string{"it's $HOME", "a\n\"b\" \\\" 'c'\t日本", "`id`", ""}
	out, err := exec.Command("bash", "-c", `printf '%s\0' `+script.Join(words...)).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "\x00")+"\x00", string(out))
}

func FuzzWhatIsReadCanBeWritten(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		lines, _ := parse(text)
		for _, line := range lines {
			again, err := parse(script.Join(line.Words...))
			require.NoError(t, err)
			require.Equal(t, line.Words, again[0].Words)
		}
	})
}
