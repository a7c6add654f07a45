package keys

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
)

// Format writes strokes as text that Parse reads back: as chords where they
// make chords, and otherwise in cliclick's form.
func Format(strokes []api.Stroke) string {
	var words []string
	for len(strokes) > 0 {
		word, used := formatChord(strokes)
		if used == 0 {
			word, used = formatStroke(strokes[0]), 1
		}
		if word == "+" { // between spaces it would join its neighbours
			word = "plus"
		}
		words, strokes = append(words, word), strokes[used:]
	}
	return strings.Join(words, " ")
}

// formatChord writes the chord that strokes begin with, if they do, and says
// how many strokes it takes.
func formatChord(strokes []api.Stroke) (string, int) {
	downs := slices.IndexFunc(strokes, func(s api.Stroke) bool { return s.Kind != api.KeyDown })
	if downs <= 0 {
		return "", 0
	}
	length := 2 * downs
	if strokes[downs].Kind == api.KeyTap {
		length++
	}
	if length > len(strokes) {
		return "", 0
	}
	var names []string
	for _, stroke := range strokes[:length-downs] {
		names = append(names, string(stroke.Key))
	}
	chord := strings.Join(names, "+")
	var board keyboard
	if board.chord(chord) != nil || !slices.Equal(board.strokes, strokes[:length]) {
		return "", 0
	}
	return chord, length
}

func formatStroke(stroke api.Stroke) string {
	switch stroke.Kind {
	case api.KeyDown:
		return "kd:" + string(stroke.Key)
	case api.KeyUp:
		return "ku:" + string(stroke.Key)
	case api.KeyPause:
		return fmt.Sprintf("w:%d", max(1, stroke.Pause.Milliseconds()))
	case api.KeyText:
		if quoted := strconv.Quote(stroke.Text); strings.ContainsAny(quoted, ` '\`) {
			return "t:" + quoted
		}
		return "t:" + stroke.Text
	}
	return string(stroke.Key)
}
