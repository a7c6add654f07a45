package baseline

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
)

var fieldBounds = image.Rect(0, 0, 160, 40)

// style is how a text field is drawn.
type style struct {
	face       font.Face
	ink, paper uint8
	// scale is 2 on a Retina display, and caretWidth is in its pixels.
	scale, caretWidth int
	left              fixed.Int26_6
}

func randomStyle(t *testing.T, random *rand.Rand) style {
	parsed, err := opentype.Parse(pick(random, goregular.TTF, goregular.TTF, gomono.TTF))
	require.NoError(t, err)
	colours, scale := pick(random, [2]uint8{0, 255}, [2]uint8{230, 30}, [2]uint8{150, 200}), pick(random, 1, 2)
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: float64(scale * (9 + random.IntN(10))), DPI: 72})
	require.NoError(t, err)
	return style{face, colours[0], colours[1], scale, scale * pick(random, 1, 2), fixed.I(10*scale) + fixed.Int26_6(random.IntN(64))}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// draw puts the caret after the text, at an opacity out of 255.
func (s style) draw(text string, caret uint8) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: fieldBounds.Max.Mul(s.scale)})
	draw.Draw(img, img.Rect, image.NewUniform(color.Gray{s.paper}), image.Point{}, draw.Src)
	ink, line := image.NewUniform(color.Gray{s.ink}), 26*s.scale
	pen := font.Drawer{Dst: img, Src: ink, Face: s.face, Dot: fixed.Point26_6{X: s.left, Y: fixed.I(line)}}
	pen.DrawString(text)
	x, metrics := pen.Dot.X.Round()/s.scale*s.scale, s.face.Metrics()
	bar := image.Rect(x, line-metrics.Ascent.Ceil(), x+s.caretWidth, line+metrics.Descent.Ceil())
	draw.DrawMask(img, bar, ink, image.Point{}, image.NewUniform(color.Alpha{caret}), image.Point{}, draw.Over)
	return picture.Scale(img, api.Size{Width: fieldBounds.Dx(), Height: fieldBounds.Dy()})
}

// The opacities that a caret goes through.
var (
	blinking = []uint8{255, 0, 255, 0}
	fading   = []uint8{255, 170, 60, 0, 90, 200, 255}
	steady   = []uint8{255, 255}
	hidden   = []uint8{0, 0}
)

// matches reports whether any capture of a focused field would pass.
func (s style) matches(t *testing.T, expected *image.RGBA, text string, caret []uint8) bool {
	rest := NewRest(s.draw(text, caret[0]), NewMask(fieldBounds))
	for _, opacity := range caret[1:] {
		_, atRest := rest.Add(s.draw(text, opacity))
		require.True(t, atRest, "a caret is no change: %q %+v", text, s)
		if rest.Compare(expected).Count == 0 {
			return true
		}
	}
	return rest.IsStill() && rest.Compare(expected).IsSteadyCaret(Field{Frame: fieldBounds, Text: text})
}

func TestACaretIsForgivenAndOneGlyphIsNot(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 1))
	for range 500 {
		s := randomStyle(t, random)
		start := pick(random, "", "ace", "Total ", "a ", "-", "gyp", fmt.Sprint(random.IntN(1000)))
		change := pick(random, [][2]string{
			{"3", "8"}, {"0", "8"}, {"5", "6"}, {"1", "7"}, {"", "1"}, {"", "l"}, {"", "I"}, {"", "|"}, {"", "i"}, {"", "!"},
			{"", "."}, {".", ","}, {"", "-"}, {"l", "I"}, {"", "√"},
		}...)
		random.Shuffle(2, func(i, j int) { change[i], change[j] = change[j], change[i] })
		was, is := start+change[0], start+change[1]
		inPicture, now := pick(random, 0, 255, uint8(random.IntN(256))), pick(random, blinking, fading, steady, hidden)
		expected := s.draw(was, inPicture)
		what := fmt.Sprintf("%q with the caret at %d, then %q with %v: %+v", was, inPicture, is, now, s)

		require.False(t, s.matches(t, expected, is, now), what)
		require.True(t, s.matches(t, expected, was, pick(random, blinking, fading)), what)
	}
}

func TestASteadyCaretIsForgivenOnlyInItsField(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 2))
	for range 200 {
		s, text := randomStyle(t, random), pick(random, "", "Ada", "42", "copy", "email", "21")
		difference := Compare(s.draw(text, 0), s.draw(text, 255), NewMask(fieldBounds))
		require.True(t, difference.IsSteadyCaret(Field{Frame: fieldBounds, Text: text}), "%q %+v", text, s)
		require.False(t, difference.IsSteadyCaret(Field{Frame: fieldBounds.Add(image.Pt(0, 40)), Text: text}))
	}
}

func TestThePictureOfABlinkingCaretHasItOff(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 3))
	for range 50 {
		s := randomStyle(t, random)
		rest := NewRest(s.draw("Ada", 255), NewMask(fieldBounds))
		for _, opacity := range pick(random, blinking[:3], fading) {
			rest.Add(s.draw("Ada", opacity))
		}
		require.Equal(t, s.draw("Ada", 0).Pix, rest.Image().Pix)
	}
}

func grey(shade uint8) *image.RGBA {
	img := image.NewRGBA(fieldBounds)
	draw.Draw(img, img.Rect, image.NewUniform(color.Gray{shade}), image.Point{}, draw.Src)
	return img
}

func TestTheToleranceIsAsStated(t *testing.T) {
	assert.Zero(t, Compare(grey(100), grey(108), NewMask(fieldBounds)).Count)
	actual := grey(100)
	actual.SetRGBA(5, 6, color.RGBA{100, 100, 91, 255})
	actual.SetRGBA(150, 30, color.RGBA{109, 100, 100, 255})
	difference := Compare(grey(100), actual, NewMask(fieldBounds))
	assert.Equal(t, 2, difference.Count)
	assert.Equal(t, []image.Rectangle{image.Rect(5, 6, 6, 7), image.Rect(150, 30, 151, 31)}, difference.Areas())
	assert.Equal(t, color.RGBA{R: 230, A: 255}, difference.Draw().RGBAAt(5, 6))
}

func TestAStoredFrameCountsOnlyUnderAMaskedControl(t *testing.T) {
	wide, other := image.Rect(10, 10, 100, 20), image.Rect(10, 30, 100, 35)
	data, err := Encode(grey(100), wide, other)
	require.NoError(t, err)
	stored, err := Decode(data)
	require.NoError(t, err)
	assert.Equal(t, grey(100), stored.Image, "a picture keeps what was masked")

	mask := NewMask(fieldBounds)
	mask.AddStored(stored, []image.Rectangle{image.Rect(10, 10, 30, 20)})
	assert.Equal(t, NewMask(fieldBounds, wide), mask)
}
