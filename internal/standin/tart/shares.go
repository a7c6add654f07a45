package tart

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

// parseShares reads the values of --dir.
func parseShares(values []string) ([]spec.Share, error) {
	var shares []spec.Share
	for _, value := range values {
		share, err := parseShare(value)
		if err != nil {
			return nil, err
		}
		if share.Name == "" && len(values) > 1 {
			return nil, usage("invalid --dir syntax: for multiple directory shares each one of them should be named")
		}
		// Of two shares with one name, the later wins.
		shares = append(slices.DeleteFunc(shares, func(other spec.Share) bool { return other.Name == share.Name }), share)
	}
	return shares, nil
}

// parseShare reads [name:]path[:options]. The last piece counts as options only if it holds "ro",
// so "rw" becomes part of the path.
func parseShare(value string) (spec.Share, error) {
	var share spec.Share
	pieces := strings.FieldsFunc(value, func(r rune) bool { return r == ':' })
	if len(pieces) > 0 && slices.Contains(strings.Split(pieces[len(pieces)-1], ","), "ro") {
		share.ReadOnly, pieces = true, pieces[:len(pieces)-1]
	}
	if len(pieces) == 0 || pieces[0] == "http" || pieces[0] == "https" || strings.Contains(value, "tag=") {
		return share, tool.Unmodelled("--dir %s", value)
	}
	if len(pieces) > 1 {
		share.Name, pieces = pieces[0], pieces[1:]
	}
	dir := strings.Join(pieces, ":")
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = path.Join(tool.Machine().Home(), rest)
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		share.Path, err = filepath.EvalSymlinks(dir)
	}
	if _, unreadable := os.ReadDir(share.Path); err != nil || unreadable != nil || strings.Contains(share.Name, "/") || share.Name == ".." {
		return share, tool.Exit(1, `Error Domain=VZErrorDomain Code=2 "A directory sharing device configuration is invalid." `+
			`UserInfo={NSLocalizedFailure=Invalid virtual machine configuration., NSLocalizedFailureReason=A directory sharing device configuration is invalid.}`)
	}
	return share, nil
}
