package atspi

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
)

// embedded marks a child's place in its parent's text.
const embedded = "\ufffc"

// text reads one character past the limit, so that the walk can say it was cut.
func text(ctx context.Context, o object, limit int32) string {
	count := optional(property[int32](ctx, o, "Text", "CharacterCount"))
	if count <= 0 {
		return ""
	}
	return optional(call[string](ctx, o, "Text.GetText", int32(0), min(count, limit+1)))
}

// wholeText includes the text of children, as an editable part of a page has them for its lines.
func (r *reader) wholeText(ctx context.Context, o object, limit int32) string {
	own := text(ctx, o, limit)
	if own == "" && r.toolkit == java {
		return textByCharacter(ctx, o, limit)
	}
	if !strings.Contains(own, embedded) {
		return own
	}
	var whole strings.Builder
	inside := children(ctx, o)
	for i, part := range strings.Split(own, embedded) {
		if whole.WriteString(part); i >= len(inside) || whole.Len() > 4*int(limit) {
			continue
		}
		child := r.object(inside[i])
		if whole.Len() > 0 && attributesOf(ctx, child)["display"] == "block" && !strings.HasSuffix(whole.String(), "\n") {
			whole.WriteString("\n")
		}
		whole.WriteString(r.wholeText(ctx, child, limit))
	}
	return whole.String()
}

// piece is a run of text in Firefox.
type piece struct {
	text      string
	outOfView bool
}

// interleave puts the runs of an element's text among its children. Firefox has no
// elements for them, so each gets its parent's identity and its range.
func (r *reader) interleave(ctx context.Context, e *element, inside []reference) (ids []tree.Identity) {
	characters := []rune(optional(call[string](ctx, e.object, "Text.GetText", int32(0), int32(-1))))
	start := 0
	addPiece := func(end int) {
		run := string(characters[start:end])
		if start == 0 && e.kind == roleListItem {
			run = withoutBullet(run)
			start = end - len([]rune(run))
		}
		if run != "" {
			id := fmt.Sprintf("%s#%d-%d", e.identity(), start, end)
			r.mu.Lock()
			r.pieces[id], ids = piece{run, !e.states.any(stateShowing)}, append(ids, id)
			r.mu.Unlock()
		}
		start = end
	}
	for i, character := range characters {
		switch {
		case character == '\n':
			addPiece(i)
			addPiece(i + 1)
		case string(character) == embedded:
			if addPiece(i); len(inside) > 0 {
				ids, inside = append(ids, r.identities(inside[:1])...), inside[1:]
			}
			start = i + 1
		}
	}
	addPiece(len(characters))
	return append(ids, r.identities(inside)...)
}

// rangeOf is the characters of a piece. ok is false for a whole element.
func rangeOf(id tree.Identity) (start, end int32, ok bool) {
	_, offsets, _ := strings.Cut(id, "#")
	_, err := fmt.Sscanf(offsets, "%d-%d", &start, &end)
	return start, end, err == nil
}

func (r *reader) describePiece(ctx context.Context, id tree.Identity) (it tree.Item, err error) {
	r.mu.Lock()
	run, first := r.pieces[id]
	delete(r.pieces, id)
	r.mu.Unlock()
	if !first {
		start, end, _ := rangeOf(id)
		run.text = optional(call[string](ctx, r.object(r.referenceOf(id)), "Text.GetText", start, end))
	}
	it.Exists, it.Inline, it.Role, it.Label = run.text != "", true, api.RoleText, run.text
	it.IgnoresClicksUntil = r.placeOf(r.referenceOf(id)).ignoresClicksUntil
	if run.outOfView {
		it.States = []api.ElementState{api.Offscreen}
	}
	if strings.TrimSpace(run.text) != "" && (!run.outOfView || r.need.Frames) {
		it.Frame, err = r.Frame(ctx, id)
	}
	return it, unlessGone(err)
}

// TextFrames implements tree.App. It samples the characters, as no call gives a text's lines.
func (r *reader) TextFrames(ctx context.Context, id tree.Identity) (lines []api.Rect) {
	const samples = 16
	o := r.object(r.referenceOf(id))
	start, end, isPiece := rangeOf(id)
	if !isPiece {
		end = optional(property[int32](ctx, o, "Text", "CharacterCount"))
	}
	if end <= start || r.toolkit == gtk4 {
		return nil
	}
	var offsets []int32
	for i, character := range []rune(optional(call[string](ctx, o, "Text.GetText", start, min(end, start+tree.MaxLine)))) {
		if !unicode.IsSpace(character) && string(character) != embedded {
			offsets = append(offsets, start+int32(i))
		}
	}
	boxes := make([]api.Rect, min(len(offsets), samples))
	inParallel(boxes, func(i int, _ api.Rect) {
		offset := offsets[i*(len(offsets)-1)/max(1, len(boxes)-1)]
		boxes[i] = r.onScreen(optional(r.box(ctx, o, "Text.GetCharacterExtents", offset)), r.placeOf(o.reference).offset)
	})
	for _, box := range boxes {
		switch last := len(lines) - 1; {
		case box.Image().Empty():
		case last >= 0 && lines[last].Y <= box.Centre().Y && box.Centre().Y < lines[last].Y+lines[last].Height:
			lines[last] = api.RectOf(lines[last].Image().Union(box.Image()))
		default:
			lines = append(lines, box)
		}
	}
	return lines
}
