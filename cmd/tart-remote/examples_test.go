package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"tart-remote/internal/script"
	"tart-remote/internal/testkit"
	"tart-remote/internal/trace"
)

func TestEveryCommandInTheSkillsAndTheManualParses(t *testing.T) {
	for _, pattern := range []string{"skills/*/SKILL.md", "*.md", "docs/*.md"} {
		pages, err := filepath.Glob(filepath.Join(testkit.Root(t), pattern))
		require.NoError(t, err)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			var found examples
			found.inPage(string(text))
			assert.NoError(t, found.faults, page)
			if strings.HasPrefix(pattern, "skills") {
				assert.Greater(t, found.commands, 3, page)
			}
		}
	}
}

func TestAWrongExampleIsFoundWhereverItStands(t *testing.T) {
	for _, page := range []string{
		"```sh\nx=$(tart-remote vm-up --tll 5m) | cat\n```",
		"```console\n$ bin/tart-remote vm-up --ttl soon\noutput\n```",
		"```sh\nssh -t mac 'TART_VM=a ~/bin/tart-remote ls extra'\n```",
		"```sh\ntart-remote with -- tart-remote nonsense\n```",
		"```sh\ntart-remote do <<'EOF'\nclick 1\nEOF\n```",
		"```sh\nexport TART_HOTS=mac\n```",
		"```yaml\nsteps:\n  - run: tart-remote vm-up demo\n```",
		"- a list\n  ```\n  tart-remote vm-upp\n  ```",
		"Run `tart-remote vm-up --tll`.",
		"Run `vm-up --tll 5m`.",
		"Run `tart-remote vm-upp`.",
	} {
		var found examples
		found.inPage(page)
		assert.Error(t, found.faults, page)
	}
}

// examples checks the commands of a Markdown page with the real parser.
type examples struct {
	commands int
	faults   error
}

func (e *examples) note(example string, err error) {
	if err != nil {
		e.faults = errors.Join(e.faults, fmt.Errorf("%s: %w", example, err))
	}
}

func (e *examples) inPage(page string) {
	fence := regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	for _, block := range fence.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; language {
		case "sh", "bash", "shell":
			e.inShell(text)
		case "yaml":
			var document yaml.Node
			e.note(text, yaml.Unmarshal([]byte(text), &document))
			e.inYAML(&document)
		default: // a transcript, or text
			for _, line := range regexp.MustCompile(`(?m)^ *(?:\$ (.*)|(tart-remote [a-z].*))$`).FindAllStringSubmatch(text, -1) {
				e.inShell(line[1] + line[2])
			}
		}
	}
	for _, span := range regexp.MustCompile("`([^`\n]+)`").FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		e.inProse(span[1])
	}
}

func (e *examples) inYAML(node *yaml.Node) {
	if strings.Contains(node.Value, programName+" ") {
		e.inShell(regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllString(node.Value, "1"))
	}
	for _, child := range node.Content {
		e.inYAML(child)
	}
}

// inProse checks only the command's name and flags, as prose leaves arguments out.
func (e *examples) inProse(span string) {
	line, named := strings.CutPrefix(span, programName+" ")
	name, words := takeCommandName(strings.Fields(line))
	found, err := findCommand(name)
	if err != nil || !named && !strings.HasPrefix(line, name) {
		isSentence := len(words) > 0 && !strings.Contains(line, "--") // an error's text
		if isPlaceholder := !strings.Contains(line, name); named && name != "" && !isSentence && !isPlaceholder {
			e.note(span, err)
		}
		return
	}
	// A bare name may be another program's too, as with open -a.
	words = slices.DeleteFunc(words, func(word string) bool { return !named && len(word) == 2 && word != "--" })
	_, err = sortWords(append(words, "value"), found.entry().Flags, found.words)
	e.note(span, err)
}

func (e *examples) inShell(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		e.note(text, err)
		return
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && strings.HasPrefix(node.Name.Value, "TART_") && !isOurVariable(node.Name.Value) {
				e.note(node.Name.Value, errors.New("no command reads this variable"))
			}
		case *syntax.Stmt:
			if call, ok := node.Cmd.(*syntax.CallExpr); ok {
				words, err := expand.Fields(standIns(), call.Args...)
				e.note(text, err)
				e.inWords(words, hereDocument(node))
			}
		}
	}
}

// standIns gives every variable and substitution a value that any argument takes.
func standIns() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string { return map[bool]string{true: "1"}[name != "IFS"] }),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, "1")
			return err
		},
	}
}

func hereDocument(statement *syntax.Stmt) string {
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			text, _ := expand.Document(standIns(), redirect.Hdoc)
			return text
		}
	}
	return ""
}

func (e *examples) inWords(words []string, stdin string) {
	switch {
	case len(words) == 0:
	case words[0] == "ssh":
		if i := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, programName) }); i > 0 {
			e.inShell(strings.Join(words[i:], " "))
		}
	case path.Base(words[0]) == programName:
		e.commands++
		parsed, err := parseCommandLine(words[1:])
		e.note(strings.Join(words, " "), err)
		if parsed.command.name == "with" {
			e.inWords(words[slices.Index(words, "--")+1:], "")
		} else if parsed.command.name == "do" && stdin != "" {
			e.inScript(stdin)
		}
	}
}

func (e *examples) inScript(text string) {
	file := script.Parse(text)
	_, err := script.NewReader(nil).Walk(file, "", file.UsesParams(), func(line script.Command) error {
		_, err := new(scriptLoader).parseLine(line)
		return err
	})
	e.note(text, err)
}

func isOurVariable(name string) bool {
	const tartsOwn = "TART_HOME"
	reference, _ := commandReference(wholeApp(io.Discard))
	return name == tartsOwn || name == trace.SecretVariable(1) || regexp.MustCompile(`\b`+name+`\b`).MatchString(reference)
}
