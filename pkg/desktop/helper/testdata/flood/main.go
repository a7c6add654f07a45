// Command flood is a helper whose clipboard never ends.
package main

import (
	"io"
	"net"
	"net/http"
	"os"

	"tart-remote/pkg/desktop/helper/protocol"
)

func main() {
	_, _ = io.WriteString(os.Stdout, protocol.Ready)
	routes := http.NewServeMux()
	routes.HandleFunc(protocol.Hello.Path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") })
	routes.HandleFunc(protocol.ReadClipboard.Path, func(w http.ResponseWriter, _ *http.Request) {
		for block, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(block)
		}
	})
	server := &http.Server{Handler: routes, Protocols: protocol.HTTP2(), ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			os.Exit(0)
		}
	}}
	_ = server.Serve(protocol.Listen(protocol.Pipe{ReadCloser: os.Stdin, Writer: os.Stdout}))
}
