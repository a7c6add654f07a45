package helper_test

import (
	"context"
	"math/rand/v2"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

const greeting = testkit.Greeting

// sample is seeded text from the ranges of characters given as pairs.
func sample(length int, ranges ...rune) string {
	random := rand.New(rand.NewPCG(1, uint64(length)))
	text := make([]rune, length)
	for i := range text {
		pair := ranges[2*random.IntN(len(ranges)/2):]
		if text[i] = pair[0] + random.Int32N(pair[1]-pair[0]+1); i%60 == 59 {
			text[i] = '\n'
		}
	}
	return string(text)
}

func ascii(length int) string { return sample(length, ' ', '~') }

// scripts has far more different characters than a keyboard has spare keys.
func scripts(length int) string {
	return sample(length, ' ', '~', '¡', 'ÿ', 'α', 'ω', 'А', 'я', '一', '龥', '😀', '🙏')
}

// typeNotes replaces the form's notes, and requires that they arrive exactly.
func (r *rig) typeNotes(t testing.TB, typing api.Typing) {
	t.Helper()
	r.press(t, api.Ctrl, "a")
	require.NoError(t, r.Type(t.Context(), typing))
	r.requireNotes(t, typing.Text)
}

func (r *rig) requireNotes(t testing.TB, text string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		walk, err := r.Walk(t.Context(), desktop.WalkRequest{})
		require.NoError(c, err)
		require.Greater(c, len(walk.Nodes), 1)
		require.Equal(c, text, walk.Nodes[1].Value)
	}, 20*time.Second, 20*time.Millisecond)
}

// stutter freezes a process, or with a negative id a group, most of the time, as a heavy load would.
func stutter(t *testing.T, pid int) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ctx.Err() == nil {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
			time.Sleep(60 * time.Millisecond)
			_ = syscall.Kill(pid, syscall.SIGCONT)
			time.Sleep(30 * time.Millisecond)
		}
	}()
	return func() { cancel(); <-stopped }
}

func (d linuxDesktop) TestTextArrivesExactlyInEveryLayout(t *testing.T) {
	d.openForm(t)
	defer d.run(t, "setxkbmap", "us")
	for _, layout := range []string{"de", "ru", "fr,us"} {
		d.run(t, "setxkbmap", layout)
		d.typeNotes(t, api.Typing{Text: layout + "\t^`´€ẞÄİı" + greeting + ascii(400) + scripts(40)})
	}
}

func (d linuxDesktop) TestCapsLockChangesNoTextAndStaysOn(t *testing.T) {
	d.openForm(t)
	d.press(t, "caps-lock")
	d.typeNotes(t, api.Typing{Text: "lower UPPER " + greeting})
	d.press(t, "x")
	d.requireNotes(t, "lower UPPER "+greeting+"x")
	assert.NotZero(t, d.pointer(t).Mask&xproto.KeyButMaskLock)
	d.press(t, "caps-lock")
	assert.Zero(t, d.pointer(t).Mask&xproto.KeyButMaskLock)
}

func (d linuxDesktop) TestASlowAppReadsEachBorrowedKeyBeforeItChanges(t *testing.T) {
	defer stutter(t, -d.openForm(t).group)()
	d.typeNotes(t, api.Typing{Text: scripts(200)})
}

func (d linuxDesktop) TestSoDoesASlowAppThatAnswersNoPing(t *testing.T) {
	file, text := "/tmp/typed-slowly", scripts(200)+"\n"
	terminal := d.open(t, "sink", "xterm", "-T", "sink", "-e", "tee", file)
	defer stutter(t, -terminal.group)()
	require.NoError(t, d.Type(t.Context(), api.Typing{Text: text}))
	require.NoError(t, d.Type(t.Context(), api.Typing{Text: greeting + "\n", Paste: true}))
	var typed string
	testkit.Eventually(t, "every line has come", func() bool {
		typed = d.readFile(file)
		return strings.Count(typed, "\n") > strings.Count(text, "\n")
	})
	assert.Equal(t, text+greeting+"\n", typed)
}

func (d linuxDesktop) TestPasteReplacesTheSelection(t *testing.T) {
	d.openForm(t)
	d.typeNotes(t, api.Typing{Text: "old"})
	d.typeNotes(t, api.Typing{Text: scripts(500), Paste: true})
}

func (d linuxDesktop) TestAPastedSecretDoesNotStayOnTheClipboard(t *testing.T) {
	d.openForm(t)
	require.NoError(t, d.WriteClipboard(t.Context(), "mine"))
	d.typeNotes(t, api.Typing{Text: "hunter2", Paste: true, Secret: true})
	text, err := d.ReadClipboard(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "mine", text)
}

func (d linuxDesktop) TestEveryNamedKeyArrivesAsItsOwnSymbol(t *testing.T) {
	events := d.open(t, "Event Tester", "xev", "-event", "keyboard")
	want := strings.Fields(`Return Tab space Escape BackSpace Delete Insert Home End Prior Next Up Down Left Right Menu
		F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 F13 F14 F15 F16 KP_0 KP_1 KP_2 KP_3 KP_4 KP_5 KP_6 KP_7 KP_8 KP_9
		Clear KP_Divide KP_Enter KP_Equal KP_Subtract KP_Multiply KP_Add XF86AudioMute XF86AudioRaiseVolume XF86AudioLowerVolume
		XF86MonBrightnessUp XF86MonBrightnessDown XF86AudioPlay XF86AudioPrev XF86AudioNext
		XF86KbdLightOnOff XF86KbdBrightnessUp XF86KbdBrightnessDown`)
	for _, key := range api.NamedKeys() {
		if key != "caps-lock" && key != "print" { // Openbox takes that one
			d.press(t, key)
		}
	}
	testkit.Eventually(t, "the last key has come", func() bool { return strings.Contains(events.Stdout(), want[len(want)-1]) })
	var got []string
	for _, press := range regexp.MustCompile(`(?s)KeyPress event.*?keysym \w+, (\w+)`).FindAllStringSubmatch(events.Stdout(), -1) {
		if press[1] != "Shift_L" {
			got = append(got, press[1])
		}
	}
	assert.Equal(t, want, got)
}

func (d linuxDesktop) TestAKeyThatLinuxLacksIsRefusedBeforeAnyIsSent(t *testing.T) {
	d.openForm(t)
	strokes := []api.Stroke{{Kind: api.KeyTap, Key: "a"}, {Kind: api.KeyDown, Key: api.Fn}, {Kind: api.KeyUp, Key: api.Fn}}
	require.ErrorContains(t, d.Refuse(api.Step{Keys: strokes}), "no fn key")
	require.ErrorContains(t, d.Press(t.Context(), strokes), "no fn key")
	d.press(t, "b")
	d.requireNotes(t, "b")
}

func (d linuxDesktop) TestCancelledTextStopsAndLeavesTheKeyboardAsItWas(t *testing.T) {
	d.openForm(t)
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- d.Type(ctx, api.Typing{Text: ascii(100_000)}) }()
	testkit.Eventually(t, "typing has begun", func() bool { return d.find(t, "textarea", "Notes").Value != "" })
	cancel()
	require.ErrorIs(t, <-result, context.Canceled)
	assert.False(t, d.down(t))
	assert.Contains(t, d.run(t, "xset", "q"), "auto repeat:  on")
	assert.Less(t, len(d.find(t, "textarea", "Notes").Value), 50_000)
}

func BenchmarkTyping(b *testing.B) {
	r := newRig(b)
	r.openForm(b)
	for name, text := range map[string]string{"ascii": ascii(2000), "scripts": scripts(2000)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.typeNotes(b, api.Typing{Text: text})
			}
			b.ReportMetric(2000*float64(b.N)/b.Elapsed().Seconds(), "chars/s")
		})
	}
}
