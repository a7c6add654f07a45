package selftest

import (
	"context"
	"errors"
	"strings"

	"tart-remote/pkg/api"
)

// helperFolder is under the guest's home. It is all that may change on an attached machine.
const helperFolder = ".cache/tart-remote"

const (
	changesSettings = notApplicable("it would change the attached machine's settings")
	needsHypervisor = notApplicable("an attached machine has no hypervisor")
)

// file is the path of one of the selftest's files, from the guest's home.
func (r *run) file(name string) string { return helperFolder + "/" + string(r.Up.VM) + "/" + name }

// unlessAttached skips a check on an attached machine.
func (r *run) unlessAttached(why notApplicable, try func(context.Context) (string, error)) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		if r.attached {
			return "", why
		}
		return try(ctx)
	}
}

// textEditScript opens $1, and writes TextEdit's process ID to $2. The owner's default
// editor and TextEdit's earlier windows are left alone.
const textEditScript = `open -a TextEdit "$1" --args -ApplePersistenceIgnoreState YES || exit
until pgrep -x -u "$(id -u)" TextEdit >"$2"; do sleep 0.2; done`

// launchOwnTextEdit refuses to share TextEdit, because the selftest ends it afterwards.
func (r *run) launchOwnTextEdit(ctx context.Context) error {
	running, err := r.shell(ctx, `pgrep -x -u "$(id -u)" TextEdit || true`)
	if err != nil {
		return err
	}
	if running != "" {
		return api.Errorf(api.Failed, "TextEdit is already open on the machine, and may hold someone's work").WithFix("quit it, and run selftest again")
	}
	_, err = r.shell(ctx, textEditScript, r.file(documentFile), r.file("editor.pid"))
	return err
}

// saveClipboard keeps the owner's text out of the transcript.
func (r *run) saveClipboard(ctx context.Context) {
	if text, err := r.machine().Clipboard(ctx); err == nil { // the clipboard rows report a failure
		r.ownersClipboard = &api.Clip{Text: text}
	}
}

// stopScript ends the processes whose IDs are in the files $@, and waits for them.
const stopScript = `for file; do
	pid=$(cat "$file" 2>/dev/null) && kill "$pid" 2>/dev/null || continue
	while ps -o stat= -p "$pid" | grep -qv Z; do sleep 0.1; done
	rm "$file"
done`

// restoreMachine undoes what the checks did to an attached machine.
func (r *run) restoreMachine(ctx context.Context) (string, error) {
	var clipboardErr error
	if r.ownersClipboard != nil && r.clipboardUsed {
		clipboardErr = r.machine().Perform(ctx, api.Batch{Steps: []api.Step{{SetClipboard: r.ownersClipboard}}}, nil)
	}
	folder := strings.TrimSuffix(r.file(""), "/")
	_, stopErr := r.shell(ctx, stopScript, r.file("editor.pid"), r.file("xev.pid"))
	left, err := r.shell(ctx, `rm -rf "$1" "$2"/helper-*; ls -d "$1" "$2"/helper-* 2>/dev/null || true`, folder, helperFolder)
	return "the editor is closed, and the selftest's files and the helper are removed", errors.Join(clipboardErr, stopErr, err, same("what is left", left, ""))
}
