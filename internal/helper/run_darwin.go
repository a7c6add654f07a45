package helper

import (
	"context"
	"io"
	"runtime"

	"tart-remote/internal/helper/mac"
	"tart-remote/pkg/desktop/helper/protocol"
)

// This keeps the main goroutine on the main thread, which macOS demands for
// keyboard layouts.
func init() { runtime.LockOSThread() }

// Run serves the desktop of the system that this program was built for. Call it
// on the main goroutine.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	thread := mac.NewThread()
	open := func(protocol.Options) (Desktop, error) { return mac.Open(thread, mac.Frameworks()) }
	served := make(chan error, 1)
	go func() {
		defer thread.Stop()
		served <- Serve(ctx, System{Lacks: mac.Lacks(), Open: open}, in, out)
	}()
	thread.Run()
	return <-served
}
