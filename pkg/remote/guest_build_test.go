package remote

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/wire"
)

// pullingHost learns its guest's system when it first brings the VM up.
type pullingHost struct {
	api.Host
	pulled bool
	calls  chan string
}

func (p *pullingHost) Platform(context.Context, api.UpRequest) (platform api.Platform, _ error) {
	if p.pulled {
		platform = builds.Own()
	}
	return platform, nil
}

func (p *pullingHost) Up(context.Context, api.UpRequest) (api.Status, error) {
	p.calls <- "up"
	status := api.Status{New: !p.pulled}
	p.pulled = true
	return status, nil
}

func TestAGuestWhoseImageWasNotPulledGetsItsBuild(t *testing.T) {
	calls, mux := make(chan string, 10), http.NewServeMux()
	callMissingBuilds.Handle(mux, func(context.Context, api.None) ([]api.Platform, error) { return []api.Platform{builds.Own()}, nil })
	callStoreBuild.HandleStream(mux, func(_ context.Context, req storedBuild, stdio api.Stdio, _ func(api.None) error) error {
		calls <- "store " + req.Platform.String()
		_, err := io.Copy(io.Discard, stdio.In)
		return err
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := wire.NewServer(mux)
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	transport := wire.NewTransport(func(context.Context) (net.Conn, error) { return net.Dial("tcp", listener.Addr().String()) })
	host := Host{Host: &pullingHost{calls: calls}, client: wire.Client{Transport: transport}}

	status, err := host.Up(t.Context(), api.UpRequest{})

	require.NoError(t, err)
	assert.True(t, status.New)
	require.Len(t, calls, 3)
	assert.Equal(t, []string{"up", "store " + builds.Own().String(), "up"}, []string{<-calls, <-calls, <-calls})
}
