package codegen

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
	tracing "tart-remote/pkg/trace"
)

// variables are those from which a script takes its secrets.
type variables []variable

type variable struct {
	// text is empty if it is not known whole, as after a correction in a password field.
	text  string
	field string
}

// assign gives an entry's secret its variable. A password and its confirmation share one.
func (all *variables) assign(entry *api.TraceEntry, typed typing, secrets *tracing.Secrets) {
	if _, isSecret := steps.SecretOf(*entry.Step); !isSecret {
		return
	}
	own := variable{text: steps.SecretText(*entry.Step), field: "at its line"}
	if typed.after.Role == api.RolePassword && typed.after.Length != utf8.RuneCountInString(own.text) {
		own.text = ""
	}
	if field := typed.before; field.Label != "" && !secrets.ShowIn(field.Label) {
		own.field = fmt.Sprintf("in the %s %.60q", field.Role, field.Label)
	}
	i := slices.IndexFunc(*all, func(other variable) bool { return own.text != "" && other.text == own.text })
	if i < 0 {
		i, *all = len(*all), append(*all, own)
	}
	entry.Step = new(steps.WithSecretVariable(*entry.Step, trace.SecretVariable(i+1)))
	entry.Outcome.Replay.Step = entry.Step
}

func (all *variables) comments() string {
	var lines strings.Builder
	for i, v := range *all {
		fmt.Fprintf(&lines, "# Set %s to the text that was typed %s\n", trace.SecretVariable(i+1), v.field)
	}
	return lines.String()
}
