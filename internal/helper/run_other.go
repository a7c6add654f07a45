//go:build !darwin

package helper

import (
	"context"
	"io"
	"os"

	"tart-remote/internal/helper/linux"
	"tart-remote/internal/helper/linux/x11"
	"tart-remote/pkg/desktop/helper/protocol"
)

// Run serves the desktop of the system that this program was built for, or keeps its clipboard.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	if os.Args[0] == x11.KeeperName {
		return x11.KeepSelection(ctx, in, out)
	}
	open := func(options protocol.Options) (Desktop, error) { return linux.Open(options) }
	return Serve(ctx, System{Lacks: linux.Lacks(), Open: open}, in, out)
}
