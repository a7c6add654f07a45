package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// Command is a line, in the place where a script reaches it. Its params are
// valid only until the next command is read.
type Command struct {
	Line
	Place Place
	// Dir is the folder of its file, and is empty for a script that has none.
	Dir string

	scope *scope
	walk  *walk
}

// Expand returns the texts of the words, with each ${NAME} replaced. No word is split,
// and no value is expanded again.
func (c Command) Expand() ([]string, error) { return c.expand(c.checkLiteral) }

// ExpandForGuest is Expand for a line in which an undeclared name belongs to a shell.
func (c Command) ExpandForGuest() ([]string, error) { return c.expand(c.checkShellVariable) }

// expand calls check for each variable that it leaves as written.
func (c Command) expand(check func(segment) error) ([]string, error) {
	texts := c.Texts()
	if !c.walk.expands {
		return texts, nil
	}
	for i, word := range c.Words {
		var text strings.Builder
		for _, piece := range word.segments() {
			var err error
			if value, found := c.valueOf(piece); found {
				piece.text, err = value, c.walk.count(len(value), 0, 0)
			} else if piece.isVariable {
				err = check(piece)
			}
			if err != nil {
				return nil, err
			}
			text.WriteString(piece.text)
		}
		texts[i] = text.String()
	}
	return texts, nil
}

func (c Command) valueOf(piece segment) (value string, found bool) {
	if !piece.isReference() {
		return "", false
	}
	return c.scope.lookUp(piece.name())
}

// checkLiteral refuses what was probably meant to be expanded: `expect --text ${USRE} --absent` would pass.
func (c Command) checkLiteral(piece segment) error {
	const asText = `to keep it as text, write \$ for the $, bare or in double quotes`
	name := piece.name()
	if !piece.hasBrace() {
		if _, isParam := c.scope.lookUp(name); isParam && !piece.inSingleQuotes {
			return api.Errorf(api.Usage, "$%s is not expanded", name).WithFix("write ${%s}; %s", name, asText)
		}
		return nil
	}
	if !piece.isReference() || checkName(name) != nil {
		return api.Errorf(api.Usage, "%.100s is not of the form ${NAME}", piece.text).WithFix("only ${NAME} is expanded; %s", asText)
	}
	if err := c.scope.checkDeclaredElsewhere(name); err != nil {
		return err
	}
	fix := fmt.Sprintf("declare it with `param %s`; %s", name, asText)
	if meant := nearest(name, c.scope.names()); meant != "" {
		fix = fmt.Sprintf("did you mean ${%s}? If not, %s", meant, fix)
	}
	return api.Errorf(api.Usage, "${%s} is not declared", name).WithFix("%s", fix)
}

// usualVariables are set in a guest, so a param of a similar name casts no doubt on them.
var usualVariables = []string{"DISPLAY", "HOME", "HOSTNAME", "LANG", "LOGNAME", "PATH", "PWD", "SHELL", "TERM", "TMPDIR", "UID", "USER"}

// checkShellVariable refuses what was probably meant as a param: the shell would
// expand it to nothing, as in `guest rm -r ${DRI}/*`.
func (c Command) checkShellVariable(piece segment) error {
	name := piece.name()
	var err error
	if _, isParam := c.scope.lookUp(name); isParam {
		err = api.Errorf(api.Usage, "the param %s is expanded only as ${%[1]s}, and this would be a variable of the guest", name).
			WithFix("write ${%s}; if you mean the guest's variable, give the param another name", name)
	} else if piece.hasBrace() {
		if err := c.scope.checkDeclaredElsewhere(name); err != nil {
			return err
		}
		if meant := nearest(name, c.scope.names()); isTypoOf(name, meant) && meant != "" {
			err = api.Errorf(api.Usage, "${%s} is not declared, and is nearly the param %s", name, meant).
				WithFix("did you mean ${%s}? For a variable of the guest, write $%s", meant, name)
		}
	}
	if err == nil || slices.Contains(usualVariables, name) || c.assigns(name) {
		return nil
	}
	return err
}

// assigns reports whether the line sets a shell variable.
func (l Line) assigns(name string) bool {
	return regexp.MustCompile(`\b` + name + `=|\b(?:for|read)\s(?:[\w\s-]*\s)?` + name + `\b`).MatchString(l.source)
}
