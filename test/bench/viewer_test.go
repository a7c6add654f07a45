package bench_test

import (
	"bufio"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

// viewers times an agent's commands while nobody watches, and while a person does.
func viewers(b *testing.B, guest testkit.VM) {
	t := newTable("An agent, alone and watched", "Work", "Runs", "Alone, ms", "Watched, ms", "Ratio", "Frames a second")
	openTerminal(guest)
	t.addWatched(b, "real guest", linuxCourse(b, guest).caller, 10)

	onMac, _ := caller.OfMac(b, caller.SystemSSH, standin.New(b, retinaMac), loopback)
	bootToEditor(b, onMac)
	t.addWatched(b, "stand-in", onMac, 3)
	t.print(b)
}

// addWatched alternates spells with and without a viewer. The keys keep the screen changing.
func (t *table) addWatched(b *testing.B, name string, from caller.Caller, rounds int) {
	commands := [][]string{{"click"}, {"key", "a"}, {"screenshot"}}
	var agent []func()
	for _, args := range commands {
		agent = append(agent, func() { output(b, from.Command(testkit.Aimed(args...)...)) })
	}
	spell := func(into []samples) {
		for i, taken := range (race{rounds: rounds, before: settle}).run(agent...) {
			into[i] = append(into[i], taken...)
		}
	}
	alone, watched := make([]samples, len(agent)), make([]samples, len(agent))
	var frames int
	var watching time.Duration
	for range atMost(1, 4) {
		spell(alone)
		leave, began := startViewer(b, from), time.Now()
		spell(watched)
		watching += time.Since(began)
		frames += leave()
	}
	require.Positive(b, frames, "the viewer showed nothing of the agent's work")
	for i, args := range commands {
		t.add(name+": "+args[0], count(len(alone[i])), alone[i].String(), watched[i].String(),
			times(watched[i].median()/alone[i].median()), figure(float64(frames)/watching.Seconds()))
	}
}

// startViewer runs `view` in a terminal that takes each frame in at once. It returns after the
// first frame, and leave counts those that came later.
func startViewer(b *testing.B, from caller.Caller) (leave func() (frames int)) {
	view := from.Command("view", "--read-only", "--graphics", "blocks")
	terminal, err := pty.StartWithSize(view, &pty.Winsize{Cols: 160, Rows: 51})
	require.NoError(b, err)
	var drawn atomic.Int32
	go func() {
		// The viewer follows all that it sends with this question, which ends in a "c".
		for screen, sent := bufio.NewReader(terminal), ""; ; {
			part, err := screen.ReadString('c')
			if err != nil {
				return
			}
			if sent += part; strings.HasSuffix(sent, ansi.RequestPrimaryDeviceAttributes) {
				if strings.Contains(sent, ansi.SetModeSynchronizedOutput) {
					drawn.Add(1)
				}
				sent = ""
				_, _ = terminal.WriteString("\x1b[?62c") // the viewer may have left
			}
		}
	}()
	testkit.Eventually(b, "the first frame", func() bool { return drawn.Load() > 0 })
	drawn.Store(0)
	return func() int {
		defer terminal.Close()
		frames := drawn.Load()
		_, err := terminal.WriteString("\x1d")
		require.NoError(b, err)
		require.NoError(b, view.Wait())
		return int(frames)
	}
}
