package viewer

import (
	"bytes"
	"flag"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

func seeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	require.NoError(t, flag.Set("rapid.seed", "7"))
	rapid.Check(t, property)
}

type sample struct {
	input string
	want  event
}

func samples() []sample {
	return []sample{
		{"a", typed('a')}, {"A", typed('A')}, {" ", typed(' ')}, {"ü", typed('ü')}, {"😀", typed('😀')},
		{"\r", chord{0, "return"}}, {"\t", chord{0, "tab"}}, {"\x7f", chord{0, "backspace"}},
		{"\x03", chord{ctrl, "c"}}, {"\x00", chord{ctrl, "space"}}, {"\x1d", chord{ctrl, "]"}},
		{"\x1bf", chord{alt, "f"}}, {"\x1bF", chord{alt | shift, "f"}}, {"\x1b\x7f", chord{alt, "backspace"}},
		{"\x1b[A", chord{0, "up"}}, {"\x1bOD", chord{0, "left"}}, {"\x1b[1;6C", chord{ctrl | shift, "right"}},
		{"\x1b[Z", chord{shift, "tab"}}, {"\x1b[3~", chord{0, "fwd-delete"}}, {"\x1bOP", chord{0, "f1"}},
		{"\x1b[24;3~", chord{alt, "f12"}},
		{"\x1b[115;9u", chord{cmd, "s"}}, {"\x1b[93;5u", chord{ctrl, "]"}}, {"\x1b[27u", chord{0, "esc"}},
		{"\x1b[99;133u", chord{ctrl, "c"}}, // with Num Lock on
		{"\x1b[57414u", chord{0, "return"}},
		{"\x1b[<0;10;5M", mouse{Action: takeover.Press, Button: api.Left, At: image.Pt(9, 4)}},
		{"\x1b[<18;1;1m", mouse{Action: takeover.Release, Button: api.Right, Modifiers: []api.Key{api.Ctrl}}},
		{"\x1b[<35;-4;2M", mouse{Action: takeover.Motion, At: image.Pt(-5, 1)}},
		{"\x1b[<65;1;1M", mouse{Action: takeover.Scroll, Wheel: api.ScrollDown}},
		{"\x1b[200~rm\x1d\x03\x1b[A\r\x1b[201~", pasted("rm\x1d\x03\x1b[A\r")},
		{"\x1b[?62;4c", reply{to: askedAttributes, numbers: []int{62, 4}}},
		{"\x1b[?1016;2$y", reply{to: askedMode, numbers: []int{1016, 2}}},
		{"\x1b_Gi=31;OK\x1b\\", reply{to: askedKitty, text: "i=31;OK"}},
		{"\x1bP>|iTerm2 3.5\x1b\\", reply{to: askedName, text: "|iTerm2 3.5"}},
	}
}

func TestInputMeansTheSameHoweverItIsCutIntoReads(t *testing.T) {
	for _, s := range samples() {
		assert.Equal(t, []event{s.want}, new(parser).feed([]byte(s.input)), "%q", s.input)
	}
	seeded(t, func(t *rapid.T) {
		var input []byte
		var want, got []event
		for _, s := range rapid.SliceOf(rapid.SampledFrom(samples())).Draw(t, "samples") {
			input, want = append(input, s.input...), append(want, s.want)
		}
		var p parser
		for len(input) > 0 {
			n := rapid.IntRange(1, min(len(input), 12)).Draw(t, "read")
			got, input = append(got, p.feed(input[:n])...), input[n:]
		}
		require.Equal(t, want, got)
		require.Zero(t, p.timeout())
	})
}

func TestEscapeAloneIsAKeyOnceNothingFollows(t *testing.T) {
	for input, want := range map[string]event{"\x1b": chord{0, "esc"}, "\x1b[": chord{alt, "["}} {
		var p parser
		assert.Empty(t, p.feed([]byte(input)))
		assert.Equal(t, escapeTimeout, p.timeout())
		assert.Equal(t, []event{want}, p.expire())
	}
}

func TestAPasteStaysTextThoughItsOpeningWasTakenForAKey(t *testing.T) {
	const paste = ansi.BracketedPasteStart + "rm\x03\r" + ansi.BracketedPasteEnd
	for _, stall := range []int{1, 2} {
		var p parser
		p.feed([]byte(paste[:stall]))
		p.expire()
		assert.Equal(t, []event{pasted("rm\x03\r")}, p.feed([]byte(paste[stall:])))
	}

	var p parser
	p.feed([]byte("\x1b"))
	p.expire()
	for _, key := range "[200~" {
		assert.Equal(t, []event{typed(key)}, p.feed([]byte{byte(key)}), "keys after Escape come at once")
	}
}

func TestTheKeyThatLeavesBreaksOffAnUnfinishedSequence(t *testing.T) {
	for _, unfinished := range []string{"\x1b[12;", "\x1b_Gi=31", "\x1bP>|x", "\xe2\x82"} {
		assert.Equal(t, []event{chord{ctrl, "]"}}, new(parser).feed([]byte(unfinished+"\x1d")), "%q", unfinished)
	}
}

func TestAPasteThatIsTooLongOrNeverEndsIsDroppedWhole(t *testing.T) {
	var p parser
	events := p.feed([]byte(ansi.BracketedPasteStart))
	for range 3 * maxPaste / 0x10000 {
		events = append(events, p.feed(bytes.Repeat([]byte("x"), 0x10000))...)
		require.LessOrEqual(t, len(p.held), maxPaste+len(ansi.BracketedPasteEnd))
	}
	events = append(events, p.feed([]byte(ansi.BracketedPasteEnd+"a"))...)
	require.Len(t, events, 2)
	assert.Contains(t, events[0], "none of it was sent")
	assert.Equal(t, typed('a'), events[1])

	assert.Empty(t, p.feed([]byte(ansi.BracketedPasteStart+"half")))
	assert.Contains(t, p.expire()[0], "never ended")
}

func FuzzParser(f *testing.F) {
	for _, s := range samples() {
		f.Add([]byte(s.input), uint8(1))
	}
	f.Add([]byte("\x1b["+strings.Repeat("9", 2*maxSequence)+"u\x1b[?c\x1b[t\x1b[<M\x1b[99999999u"), uint8(7))
	f.Fuzz(func(t *testing.T, input []byte, read uint8) {
		var p parser
		var events []event
		for piece := range slices.Chunk(input, int(read)+1) {
			events = append(events, p.feed(piece)...)
			require.True(t, p.pasting || len(p.held) <= maxSequence, "the parser holds %d bytes", len(p.held))
		}
		require.Equal(t, new(parser).feed(input), events)
		for _, e := range append(events, p.expire()...) {
			switch e := e.(type) {
			case chord:
				require.NoError(t, keys.Check(api.Chord(e.key, e.mods.keys()...)))
			case typed:
				require.NoError(t, keys.CheckText(string(e)))
			case reply:
				new(capabilities).learn(e)
			}
		}
	})
}
