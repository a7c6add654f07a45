package atspi

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
)

func (r *reader) addLabel(ctx context.Context, e *element, it *tree.Item) {
	if e.kind == roleLabel && r.inPage(e) {
		if targets := related(ctx, e.object, labelFor); len(targets) > 0 {
			it.LabelFor = targets[0].identity()
		}
		return
	}
	if it.Role == "" {
		if namesGroup(e.kind) {
			it.Label = r.nameOf(ctx, e)
		}
		return
	}
	it.Label = r.nameOf(ctx, e)
	if e.inDocument && (it.Role == api.RoleListItem || e.parent == roleListItem) {
		it.Label = withoutBullet(it.Label)
	}
	switch {
	case it.Label != "", it.Role == api.RoleWindow, it.Role == api.RoleDialog, it.Role == api.RoleImage, r.inPage(e):
	case it.Role.IsPlain() || it.Role == api.RoleLink:
		if !r.toolkit.isBrowser() {
			it.Label = strings.ReplaceAll(text(ctx, e.object, tree.MaxLine), embedded, "")
		}
	default:
		if it.Label = r.labelledBy(ctx, e.object); it.Label != "" {
			return
		}
		it.Tooltip = optional(property[string](ctx, e.object, "Accessible", "Description"))
		if takesText(it.Role) {
			it.Placeholder = attributesOf(ctx, e.object)["placeholder-text"]
		}
	}
}

func (r *reader) nameOf(ctx context.Context, e *element) string {
	var given string
	if e.entry != nil {
		given = e.entry.name
	} else {
		given = name(ctx, e.object)
	}
	switch {
	case r.toolkit == gtk4: // a label that is left with none is asked for its text
		return cleanName(given)
	case r.toolkit == chromium && !e.inDocument && e.parent == roleMenu:
		return shortcut.ReplaceAllString(given, "")
	}
	return given
}

func withoutBullet(text string) string {
	for _, bullet := range []string{"• ", "◦ ", "▪ ", "■ "} {
		text = strings.TrimPrefix(text, bullet)
	}
	return text
}

// The relations between elements.
const labelFor, labelledBy, controllerFor = 1, 2, 3

func related(ctx context.Context, o object, kind uint32) (targets []reference) {
	type relation struct {
		Kind    uint32
		Targets []reference
	}
	for _, related := range optional(call[[]relation](ctx, o, "Accessible.GetRelationSet")) {
		if related.Kind == kind {
			targets = append(targets, related.Targets...)
		}
	}
	return targets
}

// labelledBy passes over the group box that Qt gives for every field in it.
func (r *reader) labelledBy(ctx context.Context, o object) string {
	for _, target := range related(ctx, o, labelledBy) {
		if caption := r.object(target); r.toolkit != qt || optional(call[role](ctx, caption, "Accessible.GetRole")) == roleLabel {
			return cleanName(name(ctx, caption))
		}
	}
	return ""
}

// addValue never asks a password field for its text.
func (r *reader) addValue(ctx context.Context, e *element, it *tree.Item) {
	switch it.Role {
	case api.RolePassword:
		count, err := property[int32](ctx, e.object, "Text", "CharacterCount")
		if it.Length = int(count); err != nil {
			it.Length = -1
		}
	case api.RoleTextField:
		it.Value = r.wholeText(ctx, e.object, tree.MaxLine)
	case api.RoleTextArea:
		it.Value = r.wholeText(ctx, e.object, tree.MaxText)
	case api.RoleSpinButton:
		// Chromium may keep an old text, but not an old number.
		if count, err := property[int32](ctx, e.object, "Text", "CharacterCount"); err == nil && (r.toolkit != chromium || count == 0) {
			it.Value = r.wholeText(ctx, e.object, tree.MaxLine)
			return
		}
		fallthrough
	case api.RoleSlider, api.RoleProgress:
		if number, err := property[float64](ctx, e.object, "Value", "CurrentValue"); err == nil {
			it.Value = strconv.FormatFloat(number, 'f', -1, 32)
		}
		// It keeps 32 bits, so the text is more exact where the two agree.
		if it.Role == api.RoleSpinButton {
			shown := text(ctx, e.object, tree.MaxLine)
			if exact, err := strconv.ParseFloat(shown, 64); err == nil && strconv.FormatFloat(exact, 'f', -1, 32) == it.Value {
				it.Value = shown
			}
		}
	case api.RoleComboBox:
		r.addChoice(ctx, e, it)
	case api.RoleCell:
		if r.toolkit == libreOffice { // it names a cell by its address
			it.Value = text(ctx, e.object, tree.MaxLine)
		}
	}
}

// addChoice tells a combo box's label from its value. Toolkits name one after its value.
func (r *reader) addChoice(ctx context.Context, e *element, it *tree.Item) {
	it.Value = r.chosen(ctx, e)
	if r.toolkit.isBrowser() {
		if lists := related(ctx, e.object, controllerFor); len(lists) > 0 {
			it.Controls = lists[0].identity()
		}
		return
	}
	switch {
	case it.Value == "" && r.toolkit == qt:
		it.Value = name(ctx, e.object)
	case it.Value == "" && r.toolkit == gtk4:
		it.Value = r.firstText(ctx, e.object, 8)
	}
	if r.toolkit == gtk3 && it.Label != it.Value { // it may be the option's hidden key, so a caption comes first
		it.Label, it.Tooltip = it.Value, cmp.Or(it.Label, it.Tooltip)
	}
	if it.Label == it.Value {
		it.Label = r.labelledBy(ctx, e.object)
	}
}

func (r *reader) chosen(ctx context.Context, e *element) string {
	if typed := text(ctx, e.object, tree.MaxLine); typed != "" && !strings.Contains(typed, embedded) {
		return typed
	}
	parts := children(ctx, e.object)
	for _, part := range parts {
		if o := r.object(part); takesText(shortRoles[optional(call[role](ctx, o, "Accessible.GetRole"))]) {
			return text(ctx, o, tree.MaxLine)
		}
	}
	if r.toolkit == gecko { // GetSelectedChild crashes it if the list has just gone
		if options := r.matching(ctx, e.reference, rule{states: []state{stateSelected}}, 1); len(options) > 0 {
			return name(ctx, r.object(options[0]))
		}
		return ""
	}
	for _, list := range append([]reference{e.reference}, parts...) {
		if option := optional(call[reference](ctx, r.object(list), "Selection.GetSelectedChild", int32(0))); !option.isNull() {
			return name(ctx, r.object(option))
		}
	}
	return ""
}
