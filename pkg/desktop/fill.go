package desktop

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

var (
	cellAddress = regexp.MustCompile(`^[A-Za-z]{1,3}[1-9][0-9]*$`)
	// shownNumber is a number with any unit after it, as a spin box shows one.
	shownNumber = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?`)
	// decimal is a number without an exponent. Its group is any plus, or leading zeros and the digit after them.
	decimal = regexp.MustCompile(`^(?:([-+]?0+[0-9]|\+)|-?)[0-9]*\.?[0-9]*$`)
)

// fillTyping pastes a text with a tab or a newline, whose keys could leave the field or submit its form.
// On X11 it also pastes one with an emoji, which Java cannot take from a keyboard.
func (b *batchRun) fillTyping(fill api.Fill) api.Typing {
	return api.Typing{Text: fill.Value, Secret: fill.Secret, Paste: strings.ContainsAny(fill.Value, "\n\t") ||
		!b.config.MacOS && strings.ContainsFunc(fill.Value, keys.IsSupplementary)}
}

// filling is a fill step whose control has been found.
type filling struct {
	*search
	step  api.Fill
	field target
	// completes says that the field may add a suggestion after what is typed.
	completes bool
}

func (b *batchRun) fill(ctx context.Context, step api.Fill) error {
	roles := []api.Role{api.RoleTextField, api.RoleTextArea, api.RolePassword, api.RoleSpinButton, api.RoleSlider, api.RoleComboBox}
	// Any other cell is more likely the caption of a field, in a table that lays out a form.
	if step.Role == api.RoleCell || step.Ref != "" || cellAddress.MatchString(step.Label) {
		roles = append(roles, api.RoleCell)
	}
	s := b.newSearch(step.Locator, Aim, roles...)
	field, err := s.one(ctx)
	if err != nil {
		return err
	}
	f := filling{search: s, step: step, field: field}
	b.outcome.IntoPassword = field.Role == api.RolePassword
	switch {
	case field.Role != api.RoleTextArea && strings.ContainsAny(step.Value, "\n\t"):
		return api.Errorf(api.Failed, "%s has one line, and the value has a newline or a tab", s.what).
			WithFix("leave it out; to submit the field, follow with `tart-remote key return`")
	case field.Role == api.RoleComboBox && field.Value == step.Value && step.Value != "":
		return nil // one that takes no text would pass the check below, and be left open
	case field.Role == api.RoleSlider:
		return f.setSlider(ctx)
	case field.Role == api.RoleCell:
		return f.typeIntoCell(ctx)
	}
	if err = f.typeIntoField(ctx); err != nil && field.Role == api.RoleComboBox {
		b.closePopups(ctx, s.again(field.Node, ""))
		return api.AsError(err).WithFix("if it only offers a list, use `tart-remote select`")
	}
	return err
}

func (f filling) setSlider(ctx context.Context) error {
	if number, err := strconv.ParseFloat(f.step.Value, 64); err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return api.Errorf(api.Failed, "%s is a slider, and takes only a number", f.what)
	}
	if f.step.Secret { // its errors quote the number, and its value is in every listing
		return api.Errorf(api.Failed, "%s is a slider, which cannot keep a secret", f.what)
	}
	set := f.again(f.field.Node, SetValue)
	set.query.Value = f.step.Value
	if err := f.announceInput(ctx, &f.field.at); err != nil {
		return err
	}
	defer f.inputLock.noteInput()
	if _, err := set.one(ctx); err != nil {
		return err
	}
	return f.verify(ctx)
}

func (f filling) typeIntoField(ctx context.Context) error {
	if err := f.focus(ctx); err != nil {
		return err
	}
	typing := f.fillTyping(f.step)
	typing.Secret = typing.Secret || f.field.Role == api.RolePassword
	typing.Paste = typing.Paste || f.completes && !f.config.MacOS // GTK's suggestions get mixed into fast typing
	if err := f.selectLine(ctx); err != nil {
		return err
	}
	if err := f.replaceText(ctx, typing); err != nil {
		return err
	}
	var err error
	switch {
	case f.field.Role == api.RoleSpinButton:
		err = f.press(ctx, "tab") // commits it; Return would also submit its form
	case f.completes:
		err = f.press(ctx, "fwd-delete")
	}
	if err != nil {
		return err
	}
	return f.verify(ctx)
}

// selectLine is for an app that keeps Ctrl+A from its fields, as Mousepad does in its save dialog.
func (f filling) selectLine(ctx context.Context) error {
	if f.config.MacOS || f.field.Role != api.RoleTextField || f.field.Value == "" {
		return nil
	}
	return f.send(ctx, keysInput(append(api.Chord("end"), api.Chord("home", api.Shift)...)))
}

func (f filling) typeIntoCell(ctx context.Context) error {
	if !cellAddress.MatchString(f.field.Label) {
		return api.Errorf(api.Failed, "%s is not a spreadsheet's cell", f.what).WithFix("open its editor with a double click, and fill that field")
	}
	typing := f.fillTyping(f.step)
	if err := f.enterCell(ctx, typing); err != nil {
		return err
	}
	if typing.Paste || typing.Text == "" || decimal.MatchString(typing.Text) || f.config.MacOS {
		return f.verify(ctx)
	}
	// A paste avoids autocorrect, but also the cell's validation, so it only follows typing that the cell accepted.
	now, err := f.readBack(ctx, f.field.Node, func(now target) error {
		if now.Value != f.field.Value && !now.Is(api.Focused) {
			return nil
		}
		return f.checkValue(ctx, now)
	})
	if err != nil || f.holdsValue(now.Node) {
		return err
	}
	if f.field, err = f.again(now.Node, Aim).one(ctx); err != nil { // the sheet may have scrolled
		return err
	}
	typing.Paste = true
	if err := f.enterCell(ctx, typing); err != nil {
		return err
	}
	return f.verify(ctx)
}

// enterCell also moves the cursor on, because Calc reports the old value until then.
func (f filling) enterCell(ctx context.Context, typing api.Typing) error {
	if err := f.focus(ctx); err != nil {
		return err
	}
	if err := f.send(ctx, typeInput(typing)); err != nil {
		return err
	}
	if typing.Paste { // it sets the cell without opening its editor
		return f.press(ctx, "down")
	}
	// This clears the cell, or else drops what the app has offered to complete the text with.
	if err := f.press(ctx, "fwd-delete"); err != nil {
		return err
	}
	if typing.Text == "" { // Return might paste
		return f.press(ctx, "down")
	}
	return f.press(ctx, "return")
}

// focus clicks the field, and waits until keys would reach it.
func (f filling) focus(ctx context.Context) error {
	if err := f.click(ctx, f.field.at); err != nil {
		return err
	}
	if err := f.awaitLastInput(ctx); err != nil {
		return err
	}
	_, err := f.again(f.field.Node, "").until(ctx, func(now target) error {
		if now.Is(api.Focused) || now.Role == api.RoleCell && now.Is(api.Selected) {
			return nil
		}
		return pending(api.Errorf(api.Failed, "%s did not get the focus from a click, so nothing was typed", f.what))
	})
	return err
}

func (f filling) verify(ctx context.Context) error {
	_, err := f.readBack(ctx, f.field.Node, func(now target) error { return f.checkValue(ctx, now) })
	return err
}

func (f filling) checkValue(ctx context.Context, now target) error {
	switch {
	case now.Role == api.RolePassword && now.Length < 0:
		api.Warnf(ctx, "%s was typed into, but its app does not say what it holds", f.what)
		return nil
	case now.Shortened && len(now.Value) > len(now.Label) && strings.HasPrefix(f.step.Value, strings.TrimSuffix(now.Value, "…")):
		api.Warnf(ctx, "the value of %s is so long that only its start was read back", f.what)
		return nil
	case f.holdsValue(now.Node):
		return nil
	}
	got := fmt.Sprintf("holds %.200q, not %.200q", now.Value, f.step.Value)
	if now.Role == api.RolePassword || f.step.Secret {
		got = "does not hold the value"
	}
	return pending(api.Errorf(api.Failed, "after the input, %s %s", f.what, got).
		WithFix("it may be read-only, or limit or reformat its value; `click` and `type --paste` enter text without this check or autocorrect"))
}

func (f filling) holdsValue(now Node) bool {
	want := f.step.Value
	switch now.Role {
	case api.RolePassword:
		return now.Length == utf8.RuneCountInString(want) || now.Length == len(utf16.Encode([]rune(want)))
	case api.RoleCell:
		if strings.HasPrefix(want, "=") { // it shows the formula's result, once the cursor has moved on
			return now.Value != "" && !now.Is(api.Focused)
		}
	}
	return sameValue(now, want)
}

// sameValue compares a control's value exactly, but one that shows a number by that number.
func sameValue(control Node, want string) bool {
	if control.Value == want {
		return true
	}
	shown := control.Value
	switch control.Role {
	case api.RoleTextArea, api.RoleTextField:
		// A page's rich text keeps spaces as no-break ones, and a line break when it is empty.
		return strings.ReplaceAll(shown, "\u00a0", " ") == want || shown == "\n" && want == ""
	case api.RoleSlider, api.RoleSpinButton, api.RoleProgress:
		if number := shownNumber.FindString(shown); !strings.ContainsAny(shown[len(number):], "0123456789") {
			shown = number
		}
	case api.RoleCell:
	default:
		return false
	}
	if control.Role == api.RoleSlider || control.Role == api.RoleProgress {
		got, gotErr := strconv.ParseFloat(shown, 64)
		wanted, wantErr := strconv.ParseFloat(want, 64)
		if control.Role == api.RoleSlider { // browsers keep its value in 32 bits
			got, wanted = float64(float32(got)), float64(float32(wanted))
		}
		return gotErr == nil && wantErr == nil && got == wanted
	}
	return shown == want || sameDecimal(shown, want)
}

// sameDecimal reports whether a number is shown with all its digits. A plus or leading
// zeros must be shown too, as they may be part of a phone number or a postal code.
func sameDecimal(shown, want string) bool {
	parts := decimal.FindStringSubmatch(want)
	if parts == nil || !strings.HasPrefix(shown, parts[1]) {
		return false
	}
	got, gotOK := new(big.Rat).SetString(shown)
	wanted, wantOK := new(big.Rat).SetString(want)
	return gotOK && wantOK && got.Cmp(wanted) == 0
}
