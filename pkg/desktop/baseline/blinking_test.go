package baseline

import (
	"image"
	"image/color"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADigitThatBlinksOrTicksIsNoCaret(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 4))
	for range 500 {
		s := randomStyle(t, random)
		digits := random.Perm(10)
		was, is := pick(random, "", string(rune('0'+digits[0]))), string(rune('0'+digits[1]))
		change, atRest := NewRest(s.draw(was, 0), NewMask(fieldBounds)).Add(s.draw(is, 0))
		if change.Bounds.Dx() > maxBarWidth { // a very small 1 is a bar
			require.False(t, atRest, "%q, then %q: %+v", was, is, s)
		}
	}
}

func TestATerminalsBlockOverAGlyphIsACaret(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 5))
	for range 200 {
		s, glyph := randomStyle(t, random), pick(random, "a", "8", "M", "g", "#", " ")
		off, on, metrics := s.draw(glyph, 0), s.draw(glyph, 0), s.face.Metrics()
		advance, _ := s.face.GlyphAdvance('0')
		cell := image.Rect(s.left.Round(), -metrics.Ascent.Ceil(), (s.left + advance).Round(), metrics.Descent.Ceil()).Add(image.Pt(0, 26*s.scale))
		for p := range points(image.Rectangle{Min: cell.Min.Div(s.scale), Max: cell.Max.Div(s.scale)}) {
			on.Set(p.X, p.Y, color.Gray{s.ink + s.paper - off.RGBAAt(p.X, p.Y).R})
		}
		_, atRest := NewRest(off, NewMask(fieldBounds)).Add(on)
		require.True(t, atRest, "%q: %+v", glyph, s)
	}
}
