package spec

import (
	"encoding/json"
	"os"
	"time"
)

// Call is one run of a modelled tool.
type Call struct {
	Tool string
	Args []string
	Env  []string
	Time time.Time
}

// Kind says what an Event is.
type Kind string

// The kinds of Event.
const (
	Move    Kind = "move"
	Drag    Kind = "drag" // a move with Button held
	Down    Kind = "down"
	Up      Kind = "up"
	Scroll  Kind = "scroll"
	KeyDown Kind = "keydown"
	KeyUp   Kind = "keyup"
	Paste   Kind = "paste"  // an app read Text from the clipboard
	Opened  Kind = "opened" // App opened a window, with the title Text
)

// Event is something that reached a guest's desktop.
type Event struct {
	Kind   Kind
	X, Y   int    `json:",omitempty"` // where the X server found the pointer, in points
	Button string `json:",omitempty"` // left, right or middle
	Clicks int    `json:",omitempty"` // the click state: 2 in the second click of a double click
	DX, DY int    `json:",omitempty"` // wheel lines; up and left are positive
	Key    string `json:",omitempty"` // the key's unshifted character, or cliclick's name for it
	Mods   string `json:",omitempty"` // in the order ctrl+alt+shift+cmd+fn
	Text   string `json:",omitempty"`
	App    string `json:",omitempty"` // whose window got it; empty for the wallpaper
}

// Append adds a record to a log. One write keeps the lines of several writers whole.
func Append[Record Call | Event](log string, record Record) error {
	file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return json.NewEncoder(file).Encode(record)
}

// ReadJSON decodes a file.
func ReadJSON[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// WriteJSON encodes a value into a file, in place.
func WriteJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// None is the argument or reply of a remote call that has none.
type None struct{}
