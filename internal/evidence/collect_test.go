package evidence

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

const (
	token = "tok_8f3a91c2d7"
	// tooLong is a value that makes its listing incomplete.
	tooLong = "only the start"
)

// fakeDesktop shows its screens in turn. A window whose ref has no listing cannot be read.
type fakeDesktop struct {
	api.Desktop
	screens  [][]byte
	windows  []api.Element
	listings map[string][]api.Element
}

func (d *fakeDesktop) Perform(_ context.Context, _ api.Batch, done func(api.Outcome) error) error {
	screen := d.screens[0]
	d.screens = d.screens[min(1, len(d.screens)-1):]
	return done(api.Outcome{Picture: &api.Picture{Data: screen}})
}

func (d *fakeDesktop) Elements(_ context.Context, query api.ElementQuery) (api.Listing, error) {
	elements := d.listings[query.Window]
	if query.Windows {
		elements = d.windows
	}
	if elements == nil {
		return api.Listing{}, errors.New("no answer")
	}
	return api.Listing{Source: api.FromTree, Elements: elements, Cut: elements[0].Value == tooLong}, nil
}

// white is a PNG with grey areas.
func white(t *testing.T, grey ...image.Rectangle) []byte {
	pixels := image.NewRGBA(image.Rect(0, 0, 320, 96))
	draw.Draw(pixels, pixels.Rect, image.White, image.Point{}, draw.Src)
	for _, area := range grey {
		draw.Draw(pixels, area, image.NewUniform(color.Gray{Y: 128}), image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	require.NoError(t, png.Encode(&encoded, pixels))
	return encoded.Bytes()
}

func blackArea(t *testing.T, picture []byte) (area image.Rectangle) {
	pixels, err := decode(picture)
	require.NoError(t, err)
	for y := range pixels.Rect.Dy() {
		for x := range pixels.Rect.Dx() {
			if pixels.RGBAAt(x, y).R == 0 {
				area = area.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return area.Inset(blackoutMargin)
}

func TestWhatMayShowASecretIsBlackedOut(t *testing.T) {
	frame := api.Rect{X: 64, Y: 32, Width: 64, Height: 32}
	button, field := []api.Element{{Label: "OK"}}, []api.Element{{Value: token, Frame: frame}}
	windows := []api.Element{{Ref: "@e1"}, {Ref: "@e2", Frame: frame}}
	plain := [][]byte{white(t)}
	for name, c := range map[string]struct {
		screens     [][]byte
		front, back []api.Element
		known       Exposure
		black       bool
	}{
		"in the front window":              {plain, field, button, Concealed, true},
		"in a window behind it":            {plain, button, field, Concealed, true},
		"in a window that cannot be read":  {plain, button, nil, Unknown, true},
		"in a text that is too long":       {plain, button, []api.Element{{Value: tooLong}}, Exposed, true},
		"gone before the tree was read":    {[][]byte{white(t, image.Rect(70, 40, 120, 50)), white(t)}, button, button, Exposed, true},
		"not a caret":                      {[][]byte{white(t, image.Rect(70, 40, 72, 60)), white(t)}, button, button, Exposed, false},
		"nothing after a password's field": {plain, nil, nil, Concealed, false},
	} {
		desktop := &fakeDesktop{screens: c.screens, windows: windows, listings: map[string][]api.Element{"": c.front, "@e2": c.back}}
		mismatch := &api.Mismatch{Expected: white(t), Actual: white(t), Difference: white(t), Origin: api.Point{X: 10, Y: 20}}
		collected := Collect(t.Context(), desktop, Request{Secrets: NewSecrets([]string{token}), Exposure: c.known, Mismatch: mismatch})
		assert.NotContains(t, collected.Elements, token, name)
		if !c.black {
			assert.Equal(t, c.screens[0], collected.Screen.Data, name)
			continue
		}
		assert.Equal(t, frame.Image(), blackArea(t, collected.Screen.Data), name)
		for _, picture := range [][]byte{collected.Mismatch.Expected, collected.Mismatch.Actual, collected.Mismatch.Difference} {
			assert.Equal(t, frame.Image().Sub(image.Pt(10, 20)), blackArea(t, picture), name)
		}
	}
}

func TestPicturesAreWithheldWhereASecretsPlaceIsNotKnown(t *testing.T) {
	for why, windows := range map[string][]api.Element{"title holds a secret": {{Label: token + " - Editor"}}, "the windows cannot be read": nil} {
		desktop := &fakeDesktop{screens: [][]byte{white(t)}, windows: windows}
		collected := Collect(t.Context(), desktop, Request{Secrets: NewSecrets([]string{token}), WasTyping: true, Mismatch: &api.Mismatch{Actual: white(t)}})
		files := collected.Save(filepath.Join(t.TempDir(), "failure"))
		assert.Empty(t, files.Screen+files.Actual, why)
		assert.Contains(t, collected.Missing[0], why)
	}
}

func TestRemoveTakesOnlyTheFilesOfItsPrefix(t *testing.T) {
	dir := t.TempDir()
	others := []string{"a-1.png", "a-step-1-elements.txt", "a.xml", "ab.png"}
	for _, name := range append([]string{"a.png", "a.mp4", "a-step-12.jpg", "a-actual.png"}, others...) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	Remove(filepath.Join(dir, "a"))
	t.Chdir(dir)
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, others, left)
}
