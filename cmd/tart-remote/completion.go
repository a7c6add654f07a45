package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

type shell string

const (
	bash shell = "bash"
	zsh  shell = "zsh"
	fish shell = "fish"
)

// completion lists the commands and their flags. The script is static: the
// library's own would run the half-typed command line to complete it.
func (s shell) completion(app *cli.App) (string, error) {
	if s == fish {
		return app.ToFishCompletion()
	}
	var names []string
	var cases strings.Builder
	for _, entry := range app.Commands {
		names = append(names, entry.Names()...)
		fmt.Fprintf(&cases, "      %s) offer='%s'; break ;;\n", strings.Join(entry.Names(), "|"), flagWords(entry.Flags, app.Flags))
	}
	choose := func(typed string) string {
		return fmt.Sprintf("  local word offer='%s %s'\n  for word in %s; do\n    case $word in\n%s    esac\n  done\n",
			strings.Join(names, " "), flagWords(app.Flags), typed, cases.String())
	}
	if s == zsh {
		return "#compdef tart-remote\n_tart-remote() {\n" + choose(`"${(@)words[2,CURRENT-1]}"`) +
			"  compadd -- ${=offer} || _files\n}\n" +
			"if [[ $funcstack[1] == _tart-remote ]]; then _tart-remote; else compdef _tart-remote tart-remote; fi\n", nil
	}
	return "_tart_remote() {\n" + choose(`"${COMP_WORDS[@]:1:COMP_CWORD-1}"`) +
		"  COMPREPLY=($(compgen -W \"$offer\" -- \"${COMP_WORDS[COMP_CWORD]}\"))\n}\n" +
		"complete -o default -F _tart_remote tart-remote\n", nil
}

func flagWords(lists ...[]cli.Flag) string {
	var words []string
	for _, flag := range slices.Concat(lists...) {
		words = append(words, "--"+flag.Names()[0])
	}
	return strings.Join(words, " ")
}
