package chromium

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// Place is a point of the page.
type Place struct{ X, Y float64 }

// Modifiers are the keys that are down, in the protocol's bits.
type Modifiers int

// The modifiers.
const (
	Alt Modifiers = 1 << iota
	Ctrl
	Meta
	Shift
)

// Button is the mouse's.
type Button string

// The buttons.
const (
	Left   Button = "left"
	Middle Button = "middle"
	Right  Button = "right"
)

func (tab *Tab) mouse(kind string, at Place, more Params) {
	more["type"], more["x"], more["y"] = kind, at.X, at.Y
	tab.Call("Input.dispatchMouseEvent", more)
}

// MoveTo moves the mouse.
func (tab *Tab) MoveTo(at Place) { tab.mouse("mouseMoved", at, Params{}) }

// ClickAt clicks so many times.
func (tab *Tab) ClickAt(at Place, button Button, count int, held Modifiers) {
	tab.MoveTo(at)
	for i := range count {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			tab.mouse(kind, at, Params{"button": button, "clickCount": i + 1, "modifiers": held})
		}
	}
}

// Drag moves the mouse with its left button down.
func (tab *Tab) Drag(from, to Place) {
	tab.MoveTo(from)
	tab.mouse("mousePressed", from, Params{"button": Left, "clickCount": 1})
	tab.mouse("mouseMoved", to, Params{"button": Left, "buttons": 1})
	tab.mouse("mouseReleased", to, Params{"button": Left, "clickCount": 1})
}

// Wheel turns it by one notch, whose direction the signs give.
func (tab *Tab) Wheel(at Place, right, down int) {
	tab.MoveTo(at)
	tab.mouse("mouseWheel", at, Params{"deltaX": 120 * right, "deltaY": 120 * down})
}

// Click clicks the element that some JavaScript gives, once it gives one.
func (tab *Tab) Click(element string) {
	tab.T.Helper()
	tab.Await("%s", element)
	tab.ClickAt(Eval[Place](tab, fmt.Sprintf(`{
		const element = %s;
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		({X: box.x + box.width / 2, Y: box.y + box.height / 2})
	}`, element)), Left, 1, 0)
}

// ClickButton clicks the first enabled button whose text starts so.
func (tab *Tab) ClickButton(text string) {
	tab.T.Helper()
	tab.Click(fmt.Sprintf("witness.button(%q)", text))
}

// Fill clicks a field, and replaces its text.
func (tab *Tab) Fill(selector, text string) {
	tab.T.Helper()
	tab.Click(fmt.Sprintf("witness.shown(%q)", selector+":enabled"))
	tab.Press("a", Ctrl)
	tab.Insert(text)
}

// Press taps a key, which has its name in KeyboardEvent.key.
func (tab *Tab) Press(key string, held Modifiers) {
	event := Params{"type": "keyDown", "key": key, "modifiers": held}
	event["windowsVirtualKeyCode"] = map[string]int{"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "ArrowLeft": 37, "ArrowRight": 39}[key]
	if letter := []rune(strings.ToUpper(key)); len(letter) == 1 && letter[0] <= unicode.MaxASCII && unicode.IsLetter(letter[0]) {
		event["code"], event["windowsVirtualKeyCode"] = "Key"+string(letter), letter[0]
	}
	if text := strings.Replace(key, "Enter", "\r", 1); len([]rune(text)) == 1 && held&^Shift == 0 {
		event["text"] = text
	}
	tab.Call("Input.dispatchKeyEvent", event)
	event["type"] = "keyUp"
	tab.Call("Input.dispatchKeyEvent", event)
}

// Type presses a key for each character.
func (tab *Tab) Type(text string) {
	for _, character := range text {
		tab.Press(string(character), 0)
	}
}

// Compose shows an input method's drafts one after another. Insert then ends the composition.
func (tab *Tab) Compose(drafts ...string) {
	for _, draft := range drafts {
		tab.Call("Input.dispatchKeyEvent", Params{"type": "rawKeyDown", "key": "Process", "windowsVirtualKeyCode": 229})
		tab.Call("Input.imeSetComposition", Params{"text": draft, "selectionStart": 0, "selectionEnd": 0})
	}
}

// Insert adds text with no key, as a picker of emoji does.
func (tab *Tab) Insert(text string) { tab.Call("Input.insertText", Params{"text": text}) }

// Paste puts a text on the browser's clipboard, and presses Ctrl+V.
func (tab *Tab) Paste(text string) {
	literal, _ := json.Marshal(text) // a string cannot fail
	Eval[*bool](tab, fmt.Sprintf("navigator.clipboard.writeText(%s)", literal))
	tab.Press("v", Ctrl)
}

// AwaitClipboard waits until the browser's clipboard holds a text.
func (tab *Tab) AwaitClipboard(text string) {
	tab.T.Helper()
	tab.Await("await navigator.clipboard.readText() === %q", text)
}
