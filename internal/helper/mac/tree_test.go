package mac

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

func control(role, title string, frame box, more ...node) node {
	n := node{"AXRole": role, "AXTitle": title, "frame": frame}
	for _, attributes := range more {
		maps.Copy(n, attributes)
	}
	return n
}

func holding(children ...any) node { return node{"AXChildren": nodes(children)} }

func listed(app, title string, layer int, frame box, more ...node) node {
	n := node{"kCGWindowOwnerName": app, "kCGWindowName": title, "kCGWindowLayer": layer, "kCGWindowBounds": frame, "kCGWindowOwnerPID": 77, "kCGWindowNumber": len(title)}
	for _, attributes := range more {
		maps.Copy(n, attributes)
	}
	return n
}

// show makes an app of these children the front one.
func (r *rig) show(children ...any) (app ref) {
	app = r.build(node{"AXTitle": "Shop", "pid": 77, "AXChildren": nodes(children)})
	r.SetDesktop(r.build(node{"AXFocusedApplication": app}), app, 0)
	return app
}

func (r *rig) walk(t *testing.T) desktop.Walk {
	walk, err := r.Walk(t.Context())
	require.NoError(t, err)
	return walk
}

func lines(walk desktop.Walk) (lines []string) {
	for _, n := range walk.Nodes {
		lines = append(lines, fmt.Sprintf("%s %q %q %v %s", n.Role, n.Label, n.Value, n.States, n.Frame))
	}
	return lines
}

func TestAWindowReadsInOrderWithoutItsPassword(t *testing.T) {
	r := newRig(t)
	name := r.build(control("AXStaticText", "", box{100, 140, 50, 20}, node{"AXValue": "Name"}))
	row := func(text string, y float64) node {
		return control("AXRow", "", box{100, y, 300, 20}, holding(control("AXCell", "", box{100, y, 300, 20},
			holding(control("AXStaticText", "", box{100, y, 80, 20}, node{"AXValue": text})))))
	}
	r.show(control("AXWindow", "Order", box{100, 100, 400, 300}, holding(
		control("AXButton", "Send", box{420, 370, 60, 20}, node{"AXEnabled": false}),
		control("AXTextField", "", box{160.4, 139.6, 200, 20}, node{"AXTitleUIElement": name, "AXValue": "Grüße 😀", "AXFocused": true}),
		name,
		control("AXTextField", "", box{160, 170, 200, 20}, node{"AXSubrole": "AXSecureTextField", "AXValue": "hunter2", "AXPlaceholderValue": "PIN"}),
		control("AXCheckBox", "Gift wrap", box{100, 200, 90, 20}, node{"AXValue": 1, "AXEnabled": true}),
		control("AXSlider", "", box{200, 200, 90, 20}, node{"AXDescription": "Count", "AXValue": 3, "AXHelp": 5}),
		control("AXScrollArea", "", box{100, 230, 300, 30}, holding(control("AXTable", "", box{100, 230, 300, 900},
			holding(row("unseen", 500)), node{"AXVisibleRows": nodes{row("one", 230), row("two", 250)}}))),
		control("AXButton", "", box{108, 106, 14, 14}, node{"AXSubrole": "AXCloseButton", "AXRoleDescription": "close button"}),
		"not an element",
	)))
	first := r.walk(t)
	assert.Equal(t, []string{
		`window "Order" "" [] 100,100,400,300`,
		`button "close button" "" [] 108,106,14,14`,
		`text "Name" "" [] 100,140,50,20`,
		`textfield "Name" "Grüße 😀" [focused] 160,140,200,20`,
		`password "PIN" "" [] 160,170,200,20`,
		`checkbox "Gift wrap" "" [checked] 100,200,90,20`,
		`slider "Count" "3" [] 200,200,90,20`,
		`row "one" "" [] 100,230,300,20`,
		`row "two" "" [] 100,250,300,10`,
		`button "Send" "" [disabled] 420,370,60,20`,
	}, lines(first))
	assert.Equal(t, "Shop", first.App)

	held := r.Holds()
	assert.Equal(t, first, r.walk(t), "the same controls keep their identities")
	assert.Equal(t, held, r.Holds(), "and are held once")
}

func TestOnlyAnOpenMenuShowsItsItemsAndItHidesWhatIsBelow(t *testing.T) {
	r := newRig(t)
	r.show(
		control("AXWindow", "Doc", box{0, 25, 800, 600}, holding(control("AXButton", "Save", box{50, 30, 40, 16}))),
		control("AXMenuBar", "", box{0, 0, 1600, 24}, holding(
			control("AXMenuBarItem", "File", box{40, 0, 40, 24}, node{"AXSelected": true}, holding(control("AXMenu", "", box{40, 25, 200, 70}, holding(
				control("AXMenuItem", "Save", box{40, 25, 200, 22}, node{"AXMenuItemMarkChar": "✓"}),
				control("AXMenuItem", "", box{40, 47, 200, 10}),
				control("AXMenuItem", "Recent", box{40, 57, 200, 22}, holding(control("AXMenu", "", box{0, 900, 0, 0}, holding(node{"hung": true})))),
			)))),
			control("AXMenuBarItem", "Edit", box{80, 0, 40, 24}, holding(node{"hung": true})),
		)))
	walk := r.walk(t)
	assert.Equal(t, []string{
		`menu "File" "" [selected] 40,0,40,24`,
		`menuitem "Save" "" [checked] 40,25,200,22`,
		`menuitem "Recent" "" [] 40,57,200,22`,
		`menu "Edit" "" [] 80,0,40,24`,
		`window "Doc" "" [] 0,25,800,600`,
	}, lines(walk))
	assert.False(t, walk.Cut)
	assert.Equal(t, []bool{false, true}, []bool{walk.Nodes[0].InFrontWindow, walk.Nodes[4].InFrontWindow})
}

func TestTheFocusedWindowComesFirstAndASheetBlocksItsWindow(t *testing.T) {
	r := newRig(t)
	focused := r.build(control("AXWindow", "Doc", box{100, 100, 200, 200}, holding(
		control("AXButton", "Blocked", box{100, 100, 20, 20}),
		control("AXSheet", "", box{50, 130, 300, 100}, holding(control("AXButton", "OK", box{310, 200, 30, 20}))))))
	app := r.show(control("AXWindow", "Other", box{900, 100, 200, 200}), control("AXWindow", "Small", box{0, 0, 9, 9}, node{"AXMinimized": true}), focused)
	r.set(app, "AXFocusedWindow", focused)
	assert.Equal(t, []string{
		`window "Doc" "" [] 100,100,200,200`, `dialog "" "" [] 50,130,300,100`, `button "OK" "" [] 310,200,30,20`,
		`window "Other" "" [] 900,100,200,200`,
	}, lines(r.walk(t)))
}

func TestAnAppThatHangsCutsTheWalkAndAMissingGrantFailsIt(t *testing.T) {
	r := newRig(t)
	app := r.show(control("AXWindow", "Doc", box{0, 0, 99, 99}, holding(node{"hung": true}, control("AXButton", "Next", box{1, 1, 9, 9}))))
	walk := r.walk(t)
	assert.True(t, walk.Cut)
	assert.Equal(t, []string{`window "Doc" "" [] 0,0,99,99`}, lines(walk))

	r.SetDesktop(r.build(node{}), app, r.build(nodes{listed("Shop", "Doc", 0, box{0, 0, 99, 99})}))
	assert.Equal(t, "Shop", r.walk(t).App, "the window list knows the front app when AX does not")
	r.Grant(false)
	_, err := r.Walk(t.Context())
	assert.ErrorContains(t, err, "refuses the helper")
}

func TestWindowsAreThoseOfAppsAndTheProofReadsTheFindersMenuBar(t *testing.T) {
	r := newRig(t)
	app := r.show()
	require.ErrorContains(t, r.Prove(t.Context(), api.AbilityTree), "Finder's menu bar", "outside a login session")
	r.SetDesktop(r.build(node{}), app, r.build(nodes{
		listed("Dock", "Dock", 20, box{0, 0, 1600, 900}),
		listed("TextEdit", "Grüße", 0, box{10, 30, 500, 400}),
		listed("Finder", "", 0, box{0, 0, 1600, 24}, node{"offscreen": true}),
		listed("Safari", "Start Page", 0, box{0, 25, 900, 700}),
	}))
	walk, err := r.Windows(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{`window "Grüße" "TextEdit" [focused] 10,30,500,400`, `window "Start Page" "Safari" [] 0,25,900,700`}, lines(walk))

	require.ErrorContains(t, r.Prove(t.Context(), api.AbilityTree), "Finder's menu bar")
	r.set(app, "AXMenuBar", holding(node{}))
	assert.NoError(t, r.Prove(t.Context(), api.AbilityTree))
}
