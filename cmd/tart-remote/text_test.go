package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sh "mvdan.cc/sh/v3/shell"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// delivered is what a fake host was given: a step's text or command line, or a guest's line.
func (n *fakeHost) delivered(t *testing.T) string {
	t.Helper()
	if len(n.commands) > 0 {
		return n.commands[0].Line + strings.Join(n.commands[0].Argv, "|")
	}
	require.NotEmpty(t, n.batches, "nothing was sent")
	switch step := n.batches[0].Steps[0]; {
	case step.Type != nil:
		return step.Type.Text
	case step.SetClipboard != nil:
		return step.SetClipboard.Text
	default:
		return strings.Join(steps.CommandLine(step), "|")
	}
}

// runAsBashWould splits a line as a shell does, and runs it.
func runAsBashWould(t *testing.T, line string) (*fakeHost, error) {
	t.Helper()
	words, err := sh.Fields(line, nil)
	require.NoError(t, err)
	host, _, err := runOnFakeHost(t, "", words...)
	return host, err
}

// assertRefused checks that nothing was sent, and that the fix shows the given form.
func assertRefused(t *testing.T, host *fakeHost, err error, fix string) {
	t.Helper()
	require.Error(t, err)
	assert.True(t, api.Usage.Is(err), err)
	assert.Contains(t, api.AsError(err).Fix, fix)
	assert.Empty(t, host.batches)
	assert.Empty(t, host.commands)
}

func TestACommandLinesTextArrivesWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"type -- git push --force":              "git push --force",
		"type 'git push --force'":               "git push --force",
		"type --force git push":                 "git push",
		"type 'git push' --force --json":        "git push",
		"type ls -l --color":                    "ls -l --color",
		"type notes.txt --screenshot a.png":     "notes.txt",
		"type hello world --paste --vm a":       "hello world",
		"type He said “hi”":                     "He said “hi”",
		"clipboard --json set -- ls -h":         "ls -h",
		"clipboard set 'ls -h' --json":          "ls -h",
		"fill --text Flags -- -h":               "fill|--text|Flags|--|-h",
		"expect --text Title --value “Emma”":    "expect|--text|Title|--value|“Emma”",
		"wait --gone 'Save “Untitled”'":         "wait|--gone|Save “Untitled”",
		"guest 'a; b'":                          "a; b",
		"guest ls '*.txt' '|' wc -l":            "ls *.txt | wc -l",
		"guest cd /tmp '&& ls -l'":              "cd /tmp && ls -l",
		"guest cd /tmp '&&' 'ls -l'":            "cd /tmp && ls -l",
		"guest 'ls -l' /tmp":                    "ls -l /tmp",
		`guest rm -rf "old build"`:              "rm -rf 'old build'",
		`guest rm -rf "'old build'" 'new\ one'`: `rm -rf 'old build' new\ one`,
	} {
		t.Run(line, func(t *testing.T) {
			host, err := runAsBashWould(t, line)
			require.NoError(t, err)
			assert.Equal(t, want, host.delivered(t))
		})
	}
}

func TestACommandLineThatCouldLoseTextIsRefused(t *testing.T) {
	for line, fix := range map[string]string{
		"type git push --force":                       "type -- 'git push --force'",
		"type rm --force":                             "type -- 'rm --force'",
		"type pytest --screenshot=on":                 "type -- 'pytest --screenshot=on'",
		"type docker run --host x":                    "type -- 'docker run --host x'",
		"type git commit -m 'fix it' --force":         `type -- "git commit -m 'fix it' --force"`,
		"fill --text Name '-x marks'":                 "after --",
		"type ls -h":                                  "type -- 'ls -h'",
		"type git commit --help":                      "type -- 'git commit --help'",
		"type lsblk --json":                           "type -- 'lsblk --json'",
		"type curl --user bob":                        "type -- 'curl --user bob'",
		"type use --paste here":                       "type -- 'use --paste here'",
		"type git checkout -- file":                   "type -- 'git checkout -- file'",
		"type chromium --headless --screenshot a.png": "type -- 'chromium --headless --screenshot a.png'",
		"type 'a b' -h":                               "type -- 'a b -h'",
		"clipboard set git push --force":              "clipboard set -- 'git push --force'",
		"clipboard set ls -h":                         "clipboard set -- 'ls -h'",
		"fill --text Flags -h":                        "--",
		"wait --gone “Untitled”":                      `'Untitled'`,
		"expect --text=‘Error’ --absent":              `'Error'`,
		"guest rm 'Tom & Jerry'":                      "exec -- rm 'Tom & Jerry'",
	} {
		t.Run(line, func(t *testing.T) {
			host, err := runAsBashWould(t, line)
			assertRefused(t, host, err, fix)
		})
	}
}

func TestAFlagTakenForTheTextDoesNotTypeNothing(t *testing.T) {
	null, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer null.Close()
	for _, line := range []string{"type --force", "clipboard set --json", "fill --text Flags --force"} {
		parsed, err := parseCommandLine(strings.Fields(line))
		require.NoError(t, err)
		host := &fakeHost{}
		err = parsed.job.run(t.Context(), &session{streams: streams{in: null}, host: func() api.Host { return host }})
		assertRefused(t, host, err, "after --")
	}
}

func TestAScriptsTextArrivesWhole(t *testing.T) {
	for line, want := range map[string]string{
		`guest rm -rf "old build"`:                `rm -rf "old build"`,
		`guest 'a; b'`:                            "a; b",
		`guest --tty -- "echo 'a  b'" # one word`: "echo 'a  b'",
		`guest echo '$HOME' "$(id "a  b")" | wc`:  `echo '$HOME' "$(id "a  b")" | wc`,
		`guest cut -d' ' -f1 a\.b  # the first`:   `cut -d' ' -f1 a\.b`,
		`guest printf %s $'a\nb' >out`:            "printf %s 'a\nb' >out",
		`exec cut -d' ' "a b"`:                    "cut|-d |a b",
		`type 'Issue #42 is fixed'`:               "Issue #42 is fixed",
		`type Issue \#42 is fixed # a comment`:    "Issue #42 is fixed",
		`type C# is fine`:                         "C# is fine",
		`type "don't won't"`:                      "don't won't",
		`type "it's" fine`:                        "it's fine",
		`type don\'t`:                             "don't",
		`type a '&&' b $'\n'`:                     "a && b \n",
		`type 'C:\Users\me'`:                      `C:\Users\me`,
		`type "C:\Users\me"`:                      `C:\Users\me`,
		`type C:\\Users\\me`:                      `C:\Users\me`,
		`type '“Hello”'`:                          "“Hello”",
		`type He said “hi”`:                       "He said “hi”",
		`wait --gone '“Untitled”'`:                "wait|--gone|“Untitled”",
		`click 1 2 # 2nd button`:                  "click|1|2",
		`$ tart-remote click 1 2`:                 "click|1|2",
		`$ ~/bin/tart-remote click 1 2`:           "click|1|2",
		`$ click 1 2`:                             "click|1|2",
		`./tart-remote key ⌘S`:                    "key|cmd+s",
	} {
		t.Run(line, func(t *testing.T) {
			host, _, err := runOnFakeHost(t, line, "do")
			require.NoError(t, err)
			assert.Equal(t, want, host.delivered(t))
		})
	}
}

func TestAScriptsLineThatCouldLoseTextIsRefused(t *testing.T) {
	for line, fix := range map[string]string{
		`type git push --force`:      `type -- 'git push --force'`,
		`type Issue #42 is fixed`:    `'Issue #42 is fixed'`,
		`type Seat # 12`:             `'Seat # 12'`,
		`type 'it''s'`:               `quotes`,
		`type grep 'a\.b' f`:         `grep`,
		`wait --text Room # 5`:       `quotes`,
		`type Press #`:               `'Press #'`,
		`wait --text Order #42`:      `quotes`,
		`guest echo Issue #42`:       `quotes`,
		`type don't won't`:           `"don't won't"`,
		`type 5" by 7"`:              `'5" by 7"'`,
		`type 'twas Bob's`:           `"'twas Bob's"`,
		`type "say "hi" now"`:        `'say "hi" now'`,
		`type She said "hi" to me`:   `'She said "hi" to me'`,
		`type echo "hello world"`:    `'echo "hello world"'`,
		`type C:\Users\me`:           `'C:\Users\me'`,
		`clipboard set a\.b`:         `'a\.b'`,
		`choose-file C:\Users\me`:    `'C:\Users\me'`,
		`type "\\server\share"`:      ` '\\server\share'`,
		`wait --gone “Untitled”`:     `'Untitled'`,
		`click --text “Save As”`:     `'Save As'`,
		`type “Hello world”`:         `'Hello world'`,
		`guest rm -rf “old build”`:   `'old build'`,
		`exec -- rm -rf ‘old build’`: `'old build'`,
		`click 1 2 --help`:           `--help`,
	} {
		t.Run(line, func(t *testing.T) {
			host, _, err := runOnFakeHost(t, "key a\n"+line, "do")
			assertRefused(t, host, err, fix)
			assert.ErrorContains(t, err, "line 2: ")
		})
	}
}
