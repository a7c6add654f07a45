package guest

import (
	"errors"
	"fmt"
	"strings"
)

// sshd hands each command to the user's login shell. Ours are written for sh, so a
// login shell with another syntax, such as fish or tcsh, must only pass them on to sh.

// quotingProbe reaches a program unchanged from between single quotes only if the
// shell quotes as sh does: fish drops one of the first two backslashes, and csh the third.
const quotingProbe = `\\ \!`

// errLoginShell means that the login worked, and the shell then ran no command.
var errLoginShell = errors.New("the user's login shell does not run commands")

// throughSh is a command that sh, fish and csh all read alike, and that runs line in sh.
// They have no way to quote in common, so each byte that one of them could change
// travels as an octal escape.
func throughSh(line string) string {
	var escaped strings.Builder
	for _, b := range []byte(line) {
		if b < ' ' || b > '~' || b == '\\' || b == '\'' || b == '!' {
			fmt.Fprintf(&escaped, `\0%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return `exec /bin/sh -c 'eval "shift; $(printf %b "$1")"' sh '` + escaped.String() + `'`
}

// forShell makes a line of sh into a command for the login shell. A shell that reads
// sh runs it itself, with the functions and aliases of its start-up file.
func (l *login) forShell(line string) string {
	if l.system.readsSh {
		return line
	}
	return throughSh(line)
}
