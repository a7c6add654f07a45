//go:build !darwin

package helper

import (
	"context"
	"io"

	"tart-remote/internal/helper/linux"
	"tart-remote/pkg/desktop/helper/protocol"
)

// Run serves the desktop of the system that this program was built for.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	open := func(options protocol.Options) (Desktop, error) { return linux.Open(options) }
	return Serve(ctx, System{Lacks: linux.Lacks(), Open: open}, in, out)
}
