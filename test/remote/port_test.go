package remote_test

import (
	"fmt"
	"os/user"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

func TestAPortMayFollowTheHostsName(t *testing.T) {
	sshd := testkit.StartSSHD(t)
	me, err := user.Current()
	require.NoError(t, err)
	caller.WithEachTransport(t, func(t *testing.T, transport caller.Transport) {
		c := caller.New(t, transport, "Port 1\n"+sshd.Config(t, caller.Host, sshd.Port))
		c.Run("--host", fmt.Sprintf("%s@%s:%d", me.Username, caller.Host, sshd.Port), "ls").OK(t)
		c.Run("--host", caller.Host+":projects", "ls").Exits(t, 2, "is not a port")
		c.Run("--host", "@"+caller.Host, "ls").Exits(t, 2, "is not an ssh destination")
	})
}
