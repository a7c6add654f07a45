package guest

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEndCutsOffALoginUnderWayAndAllowsNoOther(t *testing.T) {
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer mute.Close()
	endpoint := Direct(mute.Addr().String(), "", "")
	conn := New(Config{Connect: func(context.Context) (Endpoint, error) { return endpoint, nil }})
	result := make(chan error)
	go func() { _, err := conn.System(t.Context()); result <- err }()
	accepted, err := mute.Accept()
	require.NoError(t, err)
	defer accepted.Close()

	conn.End()

	assert.NotContains(t, (<-result).Error(), "no answer")
	_, _ = io.Copy(io.Discard, accepted) // until it is closed
	_, err = conn.System(t.Context())
	require.ErrorIs(t, err, ErrLost)
}
