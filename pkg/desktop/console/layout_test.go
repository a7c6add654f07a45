package console

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

func TestAGuestWhoseSSHDoesNotAnswerGetsUSKeysAndIsWaitedForOnce(t *testing.T) {
	socket, _ := blankPC(t)
	d := booted(t, socket)
	var awaitedLogins atomic.Int32
	type caller struct{}
	conn := guest.New(guest.Config{Connect: func(ctx context.Context) (guest.Endpoint, error) {
		if ctx.Value(caller{}) != nil {
			awaitedLogins.Add(1)
		}
		return guest.Endpoint{}, errors.New("no SSH")
	}})
	defer conn.End()
	d.Guest = &Guest{Shell: conn}

	for _, text := range []string{"y", "Z"} {
		require.NoError(t, d.Type(context.WithValue(t.Context(), caller{}, true), api.Typing{Text: text}))
	}

	monitor, err := d.connect(t.Context())
	require.NoError(t, err)
	buffer, err := peek(t.Context(), monitor, "xp /3bx 0x41e", 3) // the BIOS's characters, each before its scan code
	require.NoError(t, err)
	assert.Equal(t, []uint32{'y', 'Z'}, []uint32{buffer[0], buffer[2]})
	assert.EqualValues(t, 1, awaitedLogins.Load())
}
