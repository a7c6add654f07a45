package bench_test

import (
	_ "embed"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

//go:embed testdata/baseline.sh
var baselineScript string

var (
	loopback = relay.Network{}
	distant  = relay.Network{RoundTrip: 50 * time.Millisecond, BitsPerSecond: 20e6}
)

// course is the way from a caller to a host, which all three contenders take.
type course struct {
	b       *testing.B
	caller  caller.Caller
	between *relay.Relay
	// system is the guest's, as baseline.sh names it.
	system string
	// echo answers from behind a relay of its own, for the floor's round trip.
	echo      net.Conn
	echoRelay *relay.Relay
}

// newCourse puts the baseline on the host, and opens its two ControlMasters.
func newCourse(b *testing.B, from caller.Caller, between *relay.Relay, system string) *course {
	c := &course{b: b, caller: from, between: between, system: system}
	install := c.ssh(`cat >~/baseline && printf '#!/bin/sh\necho admin\n' >~/askpass && chmod +x ~/baseline ~/askpass`)
	install.Stdin = strings.NewReader(baselineScript)
	output(b, install)
	c.baseline("exec", "true")
	b.Cleanup(func() {
		output(b, c.ssh("ssh -F /dev/null -S ~/guest.ctl -O exit guest"))
		output(b, c.ssh("-O", "exit"))
	})
	c.startEcho()
	return c
}

func (c *course) startEcho() {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(c.b, err)
	c.b.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.Copy(conn, conn) // until the relay is cut
		}
	}()
	c.echoRelay = relay.New(c.b, listener.Addr().String(), loopback)
	c.echo, err = net.DialTCP("tcp4", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: c.echoRelay.Port})
	require.NoError(c.b, err)
	c.b.Cleanup(func() { c.echo.Close() })
}

func (c *course) set(network relay.Network) {
	c.between.Set(network)
	c.echoRelay.Set(network)
}

func (c *course) ssh(words ...string) *exec.Cmd {
	cmd := exec.Command("ssh", append([]string{
		"-F", "ssh_config", "-o", "ControlMaster=auto", "-o", "ControlPath=" + c.caller.Path("host.ctl"), "-o", "ControlPersist=10m", caller.Host,
	}, words...)...)
	cmd.Dir, cmd.Env = c.caller.Home, c.caller.Env
	return cmd
}

func (c *course) ours(args ...string) string { return output(c.b, c.caller.Command(args...)) }

func (c *course) baseline(args ...string) string {
	return output(c.b, c.ssh(append([]string{"~/baseline", c.system}, args...)...))
}

// floor is one round trip, and then the bare operation.
func (c *course) floor(bare func()) {
	one := make([]byte, 1)
	_, err := c.echo.Write(one)
	require.NoError(c.b, err)
	_, err = c.echo.Read(one)
	require.NoError(c.b, err)
	bare()
}

// action is a command line that tart-remote and the baseline both take, and its bare operation.
type action struct {
	args []string
	bare func()
}

// ourWay and baselineWay do the actions in order.
func (c *course) ourWay(actions ...action) func()      { return c.way(c.ours, actions) }
func (c *course) baselineWay(actions ...action) func() { return c.way(c.baseline, actions) }

func (c *course) way(run func(...string) string, actions []action) func() {
	return func() {
		for _, a := range actions {
			if out := run(testkit.Aimed(a.args...)...); a.args[0] == "screenshot" {
				require.True(c.b, strings.HasPrefix(out, "\x89PNG") && strings.Contains(out[len(out)-8:], "IEND"), "not a whole PNG")
			}
		}
	}
}

// result is a race of the three contenders.
type result struct{ ours, baseline, floor samples }

func (c *course) race(r race, actions ...action) result {
	all := r.run(c.ourWay(actions...), c.baselineWay(actions...), func() {
		for _, a := range actions {
			c.floor(a.bare)
		}
	})
	return result{all[0], all[1], all[2]}
}

func newRaceTable(title string) *table {
	return newTable(title, "Work", "Runs", "tart-remote, ms", "Baseline, ms", "Floor, ms", "Faster than the baseline", "Target")
}

func (t *table) addRace(work string, r result, target float64) {
	gain := r.baseline.median() / r.ours.median()
	t.add(work, count(len(r.ours)), r.ours.String(), r.baseline.String(), r.floor.String(), times(gain), atLeast(target, gain))
}
