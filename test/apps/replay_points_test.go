package apps_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit/apps"
	"tart-remote/pkg/api"
)

// written is a command, and a pattern of what a trace writes for it.
type written struct {
	command []string
	want    string
}

// writes requires a trace of the commands to have those lines, apart from its waits. It returns the script's path.
func (u user) writes(cases ...written) string {
	u.t.Helper()
	path, _ := u.traces(func() {
		for _, c := range cases {
			u.does(c.command...)
		}
	})
	script := regexp.MustCompile(`(?m)^# fragile(.*)\n(.*)`).ReplaceAllString(readFile(u.t, path), "$2 #$1")
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(script), "\n")[1:], func(line string) bool {
		return strings.HasPrefix(line, "wait ") || strings.HasPrefix(line, "expect ")
	})
	require.Len(u.t, lines, len(cases))
	for i, c := range cases {
		assert.Regexp(u.t, "^"+c.want+"$", lines[i], "for %q", c.command)
	}
	return path
}

// pointsOfListing gives points within the elements of one listing.
func (u user) pointsOfListing() func(role api.Role, label string, nth, eighths int) string {
	var listing api.Listing
	require.NoError(u.t, json.Unmarshal([]byte(u.does("elements", "--json")), &listing))
	return func(role api.Role, label string, nth, eighths int) string {
		listed := slices.DeleteFunc(slices.Clone(listing.Elements), func(e api.Element) bool { return e.Role != role || e.Label != label })
		require.Greater(u.t, len(listed), nth, "the %s %q", role, label)
		return within(listed[nth], eighths)
	}
}

//go:embed testdata/places.html
var places string

var traceCases = []pageCase{{"trace-of-points", places, pageWritesPoints}}

func pageWritesPoints(p page) {
	u := p.user
	at := u.pointsOfListing()
	inWindow := func(why string) string {
		return fmt.Sprintf(`click [\d ]+ --window '%s .*' #: a point in a window, because .*%s.*`, p.title, why)
	}
	unnamed := len(u.lists(api.RoleButton, ""))
	u.writes(
		written{click(at(api.RoleSlider, "Volume", 0, 1)), inWindow(`within the slider "Volume"`)},
		written{click(at(api.RoleTextField, "Title", 0, 1)), inWindow(`within the textfield "Title"`)},
		written{click(at(api.RoleComboBox, "City", 0, 1)), inWindow(`within the combobox "City"`)},
		written{[]string{"key", "esc"}, `key esc`},
		written{click(at(api.RoleImage, "Sketch", 0, 1)), inWindow("place")},
		written{click(at(api.RoleButton, "Later", 0, 2)), inWindow("is disabled")},
		written{click(at(api.RoleCheckBox, "Send me a letter", 0, 200)), inWindow("no control")},
		written{click(at(api.RoleCheckBox, "Send me a letter", 0, 24)), `click --text 'Send me a letter' --role checkbox`},
		written{click(at(api.RoleButton, "", unnamed-2, 2)), `click --role button --id gear`},
		written{click(at(api.RoleButton, "", unnamed-1, 2)), `click --role button .*--nth \d+ #: only its position .*`},
		written{click(at(api.RoleTextField, "Street", 1, 2)), `click --text Street --role textfield --in Shipping`},
		written{click(at(api.RoleButton, "Buy", 1, 2)), `click --text Buy --role button --in Team`},
		written{[]string{"move", at(api.RoleButton, "Later", 0, 2)}, `move --text Later --role button`},
		written{[]string{"scroll", "up", "--at", at(api.RoleButton, "Card", 0, 2)}, `scroll --text Card --role button up`},
		written{[]string{"drag", at(api.RoleButton, "Card", 0, 2), at(api.RoleButton, "Trash", 0, 2)}, `drag --text Card --role button --to Trash`},
		written{[]string{"drag", u.ref(api.RoleButton, "Card", 0), "900,600"}, `drag --text Card --role button --window '.*' \d+ \d+ #: a point in a window.*`},
		written{click(at(api.RoleComboBox, "Plan", 0, 2)), `click --text Plan --role combobox`},
		written{[]string{"key", "esc"}, `key esc`},
		written{[]string{"key", "esc"}, `key esc`},
	)
}

func formReplays(u user, form *apps.Form) {
	at := u.pointsOfListing()
	window := u.lists(api.RoleWindow, formTitle, "--windows")[0]
	const city = "Montpellier"
	u.does("fill", "--text", "City", city)
	script := u.writes(
		written{click(at(api.RoleButton, "Delete", 1, 2)), `click --text Delete --role button --in Bob`},
		written{click(u.ref(api.RoleButton, "Delete", 2)), `click --text Delete --role button --in Carol`},
		written{click(at(api.RoleTextField, "City:", 0, 2)), `click \d+ \d+ --window 'Shipping desk' #: .*within the textfield "City:".*`},
		written{[]string{"type", "X"}, `type X`},
		written{[]string{"window", "focus", string(window.Ref)}, `window focus 'Shipping desk'`},
		written{[]string{"menu", "Edit", "Undo", "--window", string(window.Ref)}, `menu Edit Undo --window 'Shipping desk'`},
	)
	want := []string{"Delete Bob", "Delete Carol", "Undo"}
	form.Presses.Expect(u.t, want...)
	typed := u.does("get", "--text", "City")
	assert.Regexp(u.t, `^\w+X.+$`, typed)
	u.does("fill", "--text", "City", city)

	u.does("window", "move", formTitle, api.Point{X: window.Frame.X + 90, Y: window.Frame.Y}.String())
	u.does("do", script)
	form.Presses.Expect(u.t, want...)
	form.ExpectValue(u.t, "City", typed)
	u.says(u.cannot("click", "1000", "10", "--window", formTitle), "outside the window")
}
