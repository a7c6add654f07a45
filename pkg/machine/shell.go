package machine

import (
	"context"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/helper"
	"tart-remote/pkg/guest"
)

// desktopShell runs commands on the display that the helper drives. On someone's own
// Linux machine that is often not :0, and its cookie is not in the usual place.
type desktopShell struct {
	*guest.Conn
	helper *helper.Driver
}

func (s desktopShell) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	var env []string
	// A command needs no desktop, and may be how the caller finds out what is wrong with it.
	if display, err := s.helper.XDisplay(ctx); err == nil {
		env = append(env, "DISPLAY="+display.Name)
		if display.Authority != "" {
			env = append(env, "XAUTHORITY="+display.Authority)
		}
	}
	return s.ExecWith(ctx, env, cmd, stdio)
}
