package mcpserver

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

type action string

const (
	click        action = "click"
	typeText     action = "type"
	key          action = "key"
	scroll       action = "scroll"
	move         action = "move"
	drag         action = "drag"
	wait         action = "wait"
	setClipboard action = "set_clipboard"
)

// step is flat, as not every model takes a schema with alternatives.
type step struct {
	Action    action        `json:"action"`
	Text      string        `json:"text,omitempty"`
	Ref       api.Ref       `json:"ref,omitempty" jsonschema:"from elements, such as @e7"`
	Role      string        `json:"role,omitempty" jsonschema:"narrows a label, such as button"`
	At        []int         `json:"at,omitempty" jsonschema:"[x, y]"`
	To        []int         `json:"to,omitempty" jsonschema:"[x, y]"`
	Button    api.Button    `json:"button,omitempty"`
	Count     int           `json:"count,omitempty" jsonschema:"clicks, or notches of the wheel"`
	Modifiers string        `json:"modifiers,omitempty" jsonschema:"such as cmd,shift"`
	Keys      string        `json:"keys,omitempty" jsonschema:"such as cmd+s, or several: tab tab return"`
	Direction api.Direction `json:"direction,omitempty"`
	Gone      string        `json:"gone,omitempty"`
	Secret    bool          `json:"secret,omitempty" jsonschema:"keep the text out of traces"`
	Timeout   seconds       `json:"timeout,omitempty" jsonschema:"seconds; clients may give up on the whole call at 60"`
}

type seconds float64

const maxSeconds = 3600

func (s seconds) duration() (time.Duration, error) {
	if s < 0 || s > maxSeconds {
		return 0, api.Errorf(api.Usage, "a timeout is 0 to %d seconds, not %g", maxSeconds, s)
	}
	return time.Duration(s * seconds(time.Second)), nil
}

func (s step) convert(to scale) (api.Step, error) {
	if err := s.checkFields(); err != nil {
		return api.Step{}, err
	}
	var at *api.Point
	if len(s.At) > 0 {
		point, err := to.point(s.At)
		if err != nil {
			return api.Step{}, err
		}
		at = &point
	}
	timeout, err := s.Timeout.duration()
	if err != nil {
		return api.Step{}, err
	}
	switch s.Action {
	case click:
		return s.click(at, timeout)
	case typeText:
		return api.Step{Type: &api.Typing{Text: s.Text, Secret: s.Secret}}, nil
	case key:
		strokes, err := keys.Parse(s.Keys)
		return api.Step{Keys: strokes}, err
	case scroll:
		return api.Step{Scroll: &api.Scroll{Direction: s.Direction, Notches: s.Count, At: at}}, nil
	case move:
		return api.Step{Move: at}, nil
	case drag:
		end, err := to.point(s.To)
		return api.Step{Drag: &api.Drag{From: *at, To: end}}, err
	case wait:
		return api.Step{Wait: &api.Wait{Text: s.Text, Gone: s.Gone, Stable: s.Text == "" && s.Gone == "", Timeout: timeout}}, nil
	default:
		return api.Step{SetClipboard: &api.Clip{Text: s.Text}}, nil
	}
}

func (s step) click(at *api.Point, timeout time.Duration) (api.Step, error) {
	targets := slices.DeleteFunc([]bool{at != nil, s.Text != "", s.Ref != ""}, func(given bool) bool { return !given })
	if len(targets) != 1 {
		return api.Step{}, api.Errorf(api.Usage, "click takes exactly one of text, ref and at")
	}
	if s.Role != "" && s.Text == "" { // the desktop would click by the role alone
		return api.Step{}, api.Errorf(api.Usage, "a click's role goes only with text")
	}
	press := &api.Click{Label: s.Text, Role: s.Role, Button: s.Button, Count: s.Count, Timeout: timeout}
	if at != nil {
		press.At = *at
	}
	if s.Ref != "" {
		press.Ref = "@" + api.Ref(strings.TrimPrefix(string(s.Ref), "@"))
	}
	var err error
	if s.Modifiers != "" {
		press.Modifiers, err = keys.ParseModifiers(s.Modifiers)
	}
	return api.Step{Click: press}, err
}

// checkFields refuses a field that the action would ignore: a model that gives
// type a ref believes that the text goes there.
func (s step) checkFields() error {
	fields := map[action]struct{ needs, takes []string }{
		click:        {nil, []string{"text", "ref", "role", "at", "button", "count", "modifiers", "timeout"}},
		typeText:     {[]string{"text"}, []string{"secret"}},
		key:          {[]string{"keys"}, nil},
		scroll:       {[]string{"direction"}, []string{"count", "at"}},
		move:         {[]string{"at"}, nil},
		drag:         {[]string{"at", "to"}, nil},
		wait:         {nil, []string{"text", "gone", "timeout"}},
		setClipboard: {nil, []string{"text"}},
	}[s.Action]
	allowed := slices.Concat(fields.needs, fields.takes)
	for field, value := range reflect.ValueOf(s).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		given := !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0)
		switch {
		case given && name != "action" && !slices.Contains(allowed, name):
			return api.Errorf(api.Usage, "%s has no %s; it takes %s", s.Action, name, strings.Join(allowed, ", "))
		case !given && slices.Contains(fields.needs, name):
			return api.Errorf(api.Usage, "%s needs %s", s.Action, name)
		}
	}
	return nil
}
