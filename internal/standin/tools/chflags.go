package tools

import (
	"os"

	"tart-remote/internal/standin/tool"
)

func init() { tool.Register("/usr/bin/chflags", tool.Guest, chflags) }

// chflags knows the lock, which here only takes away the right to write.
func chflags(args []string) error {
	modes := map[string]os.FileMode{"uchg": 0o444, "nouchg": 0o644}
	if len(args) != 2 || modes[args[0]] == 0 {
		return tool.Unmodelled("%q", args)
	}
	return os.Chmod(args[1], modes[args[0]])
}
