package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sh "mvdan.cc/sh/v3/shell"

	"tart-remote/internal/script"
	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

func TestEveryStepSurvivesTheCommandLineAScriptAndATrace(t *testing.T) {
	for _, kind := range steps.Kinds() {
		for _, example := range kind.Examples {
			words := steps.CommandLine(example)
			t.Run(script.Join(words...), func(t *testing.T) {
				t.Chdir(t.TempDir())
				sent := func(stdin string, words ...string) []api.Step {
					want := example
					if variable, isSecret := steps.SecretOf(example); isSecret {
						t.Setenv(variable, "hunter2")
						want = steps.WithText(example, "hunter2")
					}
					if example.Expect != nil && example.Expect.Image.Path != "" {
						want = withPictureOnDisk(t, example)
					}
					host, _, err := runOnFakeHost(t, stdin, words...)
					require.NoError(t, err)
					require.Len(t, host.batches, 1)
					assert.Equal(t, []api.Step{want}, host.batches[0].Steps)
					return host.batches[0].Steps
				}
				sent("", words...)
				step := sent(script.Join(words...), "do")[0]

				kept := steps.WithoutSecret(step)
				stored, err := json.Marshal(api.TraceEntry{Step: &kept, Outcome: api.Outcome{Replay: &api.Replay{Step: &kept}}})
				require.NoError(t, err)
				assert.NotContains(t, string(stored), "hunter2")
				var entry api.TraceEntry
				require.NoError(t, json.Unmarshal(stored, &entry))
				var replay strings.Builder
				writer, err := trace.NewWriter("vm", &replay, io.Discard)
				require.NoError(t, err)
				require.NoError(t, writer.Add(entry))
				if kind.Effect == steps.Reads {
					assert.NotContains(t, replay.String(), kind.Command)
				} else {
					sent(replay.String(), "do")
				}
			})
		}
	}
}

func TestAStepsArgumentsAsPeopleWriteThem(t *testing.T) {
	for line, want := range map[string]string{
		"click 0,0":                            "click 0 0",
		"click '1, 2' --button RIGHT --mod ''": "click 1 2 --button right",
		`click 1 2 --mod $'cmd,shift\r'`:       "click 1 2 --mod cmd,shift",
		"click ' @E7'":                         "click @e7",
		"click --role ' Button '":              "click --role button",
		"click --text @home --timeout 90":      "click --text @home --timeout 1m30s",
		"drag '1 2' 3,4":                       "drag 1 2 3 4",
		"fill @e1 ''":                          "fill @e1 ''",
		"fill --text Rate -5":                  "fill --text Rate -- -5",
		"expect --text Name --value ''":        "expect --text Name --value ''",
		"expect --text Name --count 0":         "expect --text Name --absent",
		"scroll @e1 down 2":                    "scroll @e1 down 2",
		"drag 1 2 --to Trash":                  "drag 1 2 --to Trash",
		"window RESIZE 'a b' 80x60":            "window resize 'a b' 80x60",
		"move -5 3":                            "move -- -5 3",
		"type --paste=false -n --nope":         "type -- '-n --nope'",
		"clipboard SET a  b":                   "clipboard set 'a b'",
		"screenshot a.JPG":                     "screenshot --format jpeg",
		"screenshot --format jpg a.png":        "screenshot --format jpeg",
	} {
		words, err := sh.Fields(line, nil)
		require.NoError(t, err)
		parsed, err := parseCommandLine(words)
		require.NoError(t, err, line)
		assert.Equal(t, want, script.Join(steps.CommandLine(parsed.job.(stepJob).step)...), line)
	}
	for line, want := range map[string]string{
		"click":                            "click needs X Y",
		"click 1 2 3":                      `did not expect "3"`,
		"click @e1 2":                      `did not expect "2"`,
		"click @x":                         "not a ref",
		"click --text=":                    "--text is empty",
		"click 1 2 --timeout 5":            "--timeout goes with",
		"click 1 2 --count 0":              "--count: ",
		"drag 1 2 3":                       "drag needs X1 Y1 X2 Y2",
		"click 1 2 --in Bob":               "go only with",
		"click --role knob":                "not a role",
		"drag --text a":                    "drag needs",
		"drag --text a --to b 1 2":         `did not expect "1"`,
		"scroll down --text a --at 1,2":    "not both",
		"fill Ada":                         "needs a control",
		"fill --text Full name Ada":        `did not expect "Ada"`,
		"fill --id a --secret-env A b":     "not taken from the command line",
		"select --text Size":               "select needs LOCATOR OPTION",
		"expect --id a --absent --focused": "no other condition",
		"menu":                             "menu needs ITEM",
		"window resize a":                  "window needs",
		"window close a 1,2":               "did not expect",
		"move a b":                         "not a point",
		"key":                              "key needs KEYS",
		"scroll up 0":                      "from 1 to 1000",
		"type --secret-env=":               "--secret-env is empty",
		"clipboard":                        "clipboard needs get, or set",
		"clipboard get a":                  "takes no text",
		"screenshot a b":                   `did not expect "b"`,
	} {
		_, err := parseCommandLine(strings.Fields(line))
		require.ErrorContains(t, err, want, line)
		assert.True(t, api.Usage.Is(err), line)
	}
}
