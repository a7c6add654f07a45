package desktop

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"tart-remote/pkg/api"
)

// fileDialog is an open or save dialog in the front window.
type fileDialog struct {
	window        Node
	saves, isGTK4 bool
	// nameField and the button confirm are zero if the dialog shows none, or has no tree.
	nameField, confirm Node
}

// fileChoice is a choose-file step that is running.
type fileChoice struct {
	*batchRun
	step api.ChooseFile
	// path is absolute.
	path   string
	dialog fileDialog
}

func (b *batchRun) chooseFile(ctx context.Context, step api.ChooseFile) (err error) {
	if b.config.Files == nil {
		return api.Errorf(api.Failed, "choosing a file needs a guest with SSH")
	}
	c := &fileChoice{batchRun: b, step: step}
	if err := b.retry(ctx, step.Timeout, func(bool) error { return c.findDialog(ctx) }); err != nil {
		return err
	}
	if err := c.checkPath(ctx); err != nil {
		return err
	}
	if b.config.MacOS {
		return c.completePanel(ctx)
	}
	return c.completeDialog(ctx)
}

// findDialog keeps the input lock if it succeeds, so that no other caller's input changes the front window.
func (c *fileChoice) findDialog(ctx context.Context) error {
	if err := c.lockInput(ctx); err != nil {
		return err
	}
	front, err := c.frontWindow(ctx)
	if err != nil {
		return err
	}
	recognise := c.recogniseDialog
	if c.config.MacOS {
		recognise = c.recognisePanel
	}
	found := false
	if front.Identity != "" {
		c.dialog = fileDialog{window: front}
		found, err = recognise(ctx)
	}
	if found || err != nil {
		return err
	}
	return pending(api.Errorf(api.TimedOut, "no open or save dialog came to the front within %s, so nothing was typed; the front window is %q", c.step.Timeout, front.Label).
		WithFix("open the dialog first, with `tart-remote click` or `menu`, or give a longer --timeout"))
}

// checkPath refuses what the dialog would refuse, or would take for something else.
func (c *fileChoice) checkPath(ctx context.Context) (err error) {
	var existing fs.FileInfo
	const fix = "the dialog is still open: give a path in the guest, or cancel with `tart-remote key esc`"
	if c.path, existing, err = c.config.Files.Stat(ctx, c.step.Path); err != nil {
		return api.Errorf(api.Failed, "cannot look at %s in the guest: %w", c.step.Path, err).WithFix(fix)
	}
	switch {
	case !c.dialog.saves && existing == nil:
		return api.Errorf(api.Failed, "there is no file %s in the guest", c.path).WithFix("copy it there with `tart-remote push`; " + fix)
	case c.dialog.saves && existing != nil && existing.IsDir():
		return api.Errorf(api.Failed, "%s is a folder, and the dialog needs a file's name", c.path).WithFix(fix)
	case existing != nil:
		return nil
	}
	folder, info, err := c.config.Files.Stat(ctx, path.Dir(c.path))
	if err == nil && (info == nil || !info.IsDir()) {
		return api.Errorf(api.Failed, "there is no folder %s in the guest", folder).WithFix(fix)
	}
	return err
}

// inDialog searches the dialog's window.
func (c *fileChoice) inDialog(what string, locator api.Locator) *search {
	locator.Timeout = c.step.Timeout
	return &search{batchRun: c.batchRun, query: Query{Locator: locator, Window: c.dialog.window.Identity, Action: Aim}, what: what}
}

// fillField enters text as fill does, and reads it back.
func (c *fileChoice) fillField(ctx context.Context, s *search, text string) error {
	field, err := s.one(ctx)
	if err != nil {
		return err
	}
	f := filling{search: s, step: api.Fill{Value: text}, field: field, completes: true}
	return f.typeIntoField(ctx)
}

func (c *fileChoice) errStays(question Walk) error {
	var said string
	if i := slices.IndexFunc(question.Nodes, func(n Node) bool { return n.Role == api.RoleText && n.InFrontWindow }); i >= 0 {
		said = question.Nodes[i].content()
	}
	failure := api.Errorf(api.Failed, "the dialog did not take %s, and is still open", c.path)
	if said != "" {
		failure = api.Errorf(api.Failed, "the dialog did not take %s, and says %.200q", c.path, said)
	}
	return failure.WithFix("look with `tart-remote elements`, and answer with `tart-remote click`")
}
