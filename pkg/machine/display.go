package machine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/helper"
	"tart-remote/pkg/guest"
)

// attachedDisplay is the X display of someone's own Linux machine. It is often not :0,
// and the user may have several. Only vm-up chooses one, so that input never moves to
// another when it ends.
type attachedDisplay struct {
	*guest.Conn
	helper *helper.Driver
	// given is the caller's choice, if any. file keeps ours for later supervisors.
	given, file string
}

func (d attachedDisplay) current() string {
	chosen, _ := os.ReadFile(d.file) // there is none before the first vm-up
	return cmp.Or(d.given, string(chosen))
}

// choose keeps the current display if it answers, and otherwise looks for one.
func (d attachedDisplay) choose(ctx context.Context) error {
	before := d.current()
	display, err := d.helper.XDisplay(ctx)
	if err != nil && d.given == "" && before != "" {
		d.helper.UseDisplay("")
		if display, err = d.helper.XDisplay(ctx); err != nil {
			d.helper.UseDisplay(before)
		}
	}
	if err != nil || display.Name == before {
		return err
	}
	api.Logf(ctx, "using the X display %s", display.Name)
	d.helper.UseDisplay(display.Name)
	return renameio.WriteFile(d.file, []byte(display.Name), 0o600, renameio.WithTempDir(filepath.Dir(d.file)))
}

// Exec runs a command with the display's variables.
func (d attachedDisplay) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	display, err := d.helper.XDisplay(ctx)
	if err != nil { // a command needs no desktop, and may be how the caller finds out what is wrong
		display.Name = d.current()
	}
	return d.ExecWith(ctx, display.Environment(), cmd, stdio)
}
