package atspi

import (
	"context"
	"slices"
	"strings"

	"tart-remote/internal/helper/tree"
)

// attributes are those of a page's element that matter.
type attributes struct {
	id, display string
}

func attributesOf(ctx context.Context, o object) map[string]string {
	return optional(call[map[string]string](ctx, o, "Accessible.GetAttributes"))
}

// needsAttributes is true only where the answer may matter, as it costs a call.
func (r *reader) needsAttributes(e *element, it tree.Item) bool {
	return (e.inDocument || !r.toolkit.isBrowser()) && (it.Role != "" && !it.Role.IsPlain() || r.need.IDs || r.mayBeInline(e, it))
}

func (r *reader) mayBeInline(e *element, it tree.Item) bool {
	const deletion, insertion, mark = 125, 126, 127
	return r.toolkit.isBrowser() && e.inDocument && it.Role == "" && slices.Contains([]role{roleSection, roleStatic, deletion, insertion, mark}, e.kind)
}

func (r *reader) addAttributes(ctx context.Context, e *element, it *tree.Item) {
	var found attributes
	switch {
	case !r.needsAttributes(e, *it):
		return
	case !r.toolkit.isBrowser():
		found.id = optional(property[string](ctx, e.object, "Accessible", "AccessibleId"))
	case e.entry != nil:
		found = e.entry.attributes
	default:
		all := attributesOf(ctx, e.object)
		found = attributes{all["id"], all["display"]}
	}
	it.ID = found.id
	undecided := r.mayBeInline(e, *it)
	if found.display != "" && (undecided || it.Inline) {
		it.Inline = found.display == "inline" || it.Role == "" && strings.HasPrefix(found.display, "inline")
	}
	if undecided && it.Inline {
		it.Clickable = optional(call[string](ctx, e.object, "Action.GetName", int32(0))) == "click"
	}
}
