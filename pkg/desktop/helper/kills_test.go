package helper_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// test/faults strikes everything else, on the stand-in Mac, where no helper runs.
var (
	kills = flag.Int("kills", 8, "how often to kill the helper")
	seed  = flag.Uint64("seed", 1, "decides the moments")
)

// work sends input until some fails, and says what it was told has arrived and what it tried.
func (r *rig) work(ctx context.Context, round int, at api.Point) (done, tried string, err error) {
	for n := 0; err == nil; n++ {
		text := fmt.Sprintf("%d.%d ä%c ", round, n, '一'+rune(round+n))
		switch n % 4 {
		case 0:
			err = r.Type(ctx, api.Typing{Text: text})
		case 1:
			text, err = "X", r.Press(ctx, []api.Stroke{
				{Kind: api.KeyDown, Key: api.Shift}, {Kind: api.KeyPause, Pause: 20 * time.Millisecond},
				{Kind: api.KeyText, Text: "X"}, {Kind: api.KeyUp, Key: api.Shift},
			})
		case 2:
			text, err = "", r.Click(ctx, api.Click{At: at, Button: api.Left, Count: 2, Modifiers: []api.Key{api.Shift}})
		case 3:
			text, err = "", r.Drag(ctx, api.Drag{From: at, To: api.Point{X: at.X + 40, Y: at.Y}})
		}
		done, tried = tried, tried+text
	}
	return done, tried, err
}

func (d linuxDesktop) TestAKillAtAnyMomentDoublesNoInputAndLeavesNothingDown(t *testing.T) {
	const file = "/tmp/typed-amid-kills"
	d.open(t, "sink", "xterm", "-T", "sink", "-geometry", "80x24+0+0", "-e", "tee", file)
	random := rand.New(rand.NewPCG(*seed, 0))
	for round := range *kills {
		// A drag takes most of a cycle of work, so early moments are likelier.
		pid, moment := d.helperPID(t), time.Duration(random.Float64()*random.Float64()*float64(300*time.Millisecond))
		story := fmt.Sprintf("seed %d, round %d, killed after %s", *seed, round, moment)
		time.AfterFunc(moment, func() { _ = syscall.Kill(pid, syscall.SIGKILL) })

		done, tried, err := d.work(t.Context(), round, api.Point{X: 200, Y: 200})

		require.ErrorIs(t, err, desktop.ErrBroken, story)
		testkit.Eventually(t, "nothing is down: "+story, func() bool { return !d.down(t) })
		require.NoError(t, d.Prove(t.Context(), api.AbilityKeys), story)
		require.NoError(t, d.Type(t.Context(), api.Typing{Text: "é\n"}), story)
		var lines []string
		testkit.Eventually(t, "the line has come: "+story, func() bool {
			lines = strings.Split(d.readFile(file), "é\n")
			return len(lines) > round+1
		})
		require.True(t, strings.HasPrefix(lines[round], done) && strings.HasPrefix(tried, lines[round]),
			"%s: %q arrived, when %q was done and %q tried", story, lines[round], done, tried)
	}
}
