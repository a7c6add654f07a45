package desktop_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

func labelled(text string) api.Locator { return api.Locator{Label: text} }

func filling(field, value string) api.Step {
	return api.Step{Fill: &api.Fill{Locator: labelled(field), Value: value}}
}

func (r *rig) onMacOS() {
	r.config.MacOS = true
	r.Desktop = desktop.New(r.config)
}

func TestFillReplacesTheTextWithTheGuestsOwnChord(t *testing.T) {
	for macOS, chords := range map[bool][]string{false: {"helper key end shift+home", "helper key ctrl+a"}, true: {"helper key cmd+a"}} {
		scenario(t, func(t *testing.T, r *rig) {
			if macOS {
				r.onMacOS()
			}
			a := r.runs(node("textfield", "Name", 50, 50))
			a.named("Name").Value = "old"
			require.NoError(t, r.do(filling("Name", "B")))
			assert.Equal(t, slices.Concat([]string{"helper click 50,50 left 1"}, chords, []string{"helper 'B'"}), r.arrived())
			require.NoError(t, r.do(filling("Name", "")))
			assert.Empty(t, a.named("Name").Value)
		})
	}
}

func TestFillFailsUnlessTheFieldEndsWithTheValue(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		a := r.runs(node("textfield", "Name", 50, 50), node("textfield", "Stuck", 90, 50), node("password", "PIN", 50, 70))
		a.onClick["Stuck"] = func() {}
		fails(t, r.do(filling("Name", "a\n")), api.Failed, "has one line")
		fails(t, r.do(filling("Stuck", "a")), api.Failed, "did not get the focus")
		assert.Equal(t, []string{"helper click 90,50 left 1"}, r.arrived())

		require.NoError(t, r.do(filling("Name", "old"), filling("PIN", "1234")))
		a.onKey["ctrl+a"] = func() {}
		fails(t, r.do(filling("Name", "new")), api.Failed, `holds "oldnew", not "new"`)
		for _, field := range []string{"Name", "PIN"} {
			err := r.do(api.Step{Fill: &api.Fill{Locator: labelled(field), Value: "hunter2", Secret: field == "Name"}})
			fails(t, err, api.Failed, "does not hold the value")
			assert.NotContains(t, api.AsError(err).Describe(), "hunter2")
		}
	})
}

func TestCheckClicksOnlyIfItMustAndReadsTheStateBack(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		a := r.runs(node("checkbox", "On", 50, 50, api.Checked), node("checkbox", "Stuck", 90, 50), node("radio", "Free", 50, 70, api.Checked),
			node("checkbox", "All", 90, 70, api.Mixed, api.Checked))
		a.onClick["Stuck"] = func() {}
		a.onClick["All"] = func() { delete(a.onClick, "All"); setState(a.named("All"), api.Mixed, false) }
		a.add(node("button", "Erase", 20, 20))
		fails(t, r.do(api.Step{Check: new(labelled("Erase"))}), api.Failed, "no checked state")
		require.NoError(t, r.do(api.Step{Check: new(labelled("On"))}, api.Step{Uncheck: new(labelled("Stuck"))}))
		fails(t, r.do(api.Step{Uncheck: new(labelled("Free"))}), api.Failed, "radio button")
		assert.Empty(t, r.arrived())
		fails(t, r.do(api.Step{Check: new(labelled("Stuck"))}), api.Failed, "still unchecked")
		assert.Len(t, r.arrived(), 1)
		require.NoError(t, r.do(api.Step{Uncheck: new(labelled("All"))}))
		assert.Len(t, r.arrived(), 3)
	})
}

func TestAFailedSelectOrMenuLeavesNothingOpen(t *testing.T) {
	for want, step := range map[string]api.Step{
		`nothing matches the option "Nige"`:                 {Select: &api.Select{Locator: labelled("Country"), Option: "Nige"}},
		`shows "France"`:                                    {Select: &api.Select{Locator: labelled("Country"), Option: "Niger"}},
		`nothing matches the menu item "Sav" under "File"`:  {Menu: &api.Menu{Items: []string{"File", "Sav"}}},
		`nothing matches the menu item "Save" under "Save"`: {Menu: &api.Menu{Items: []string{"File", "Save", "Save"}}},
		"its menu is still open":                            {Menu: &api.Menu{Items: []string{"File", "Stuck"}}},
	} {
		scenario(t, func(t *testing.T, r *rig) {
			a := r.runs(window("Editor"), node("combobox", "Country", 50, 50), node("menu", "File", 20, 20))
			a.named("Country").Value = "France"
			a.onClick["Niger"], a.onClick["Stuck"] = func() {}, func() {}
			a.opens("Country", "Niger")
			a.opens("File", "Save", "Stuck")
			fails(t, r.do(step), api.AsError(r.do(step)).Kind, want)
			assert.Len(t, a.nodes, 3, want)
			assert.Empty(t, a.named("File").Value, "no item was run")
		})
	}
}

func TestEscapeIsNotPressedWhenNoMenuIsOpen(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.runs(window("Dialog"), node("button", "OK", 50, 50))
		fails(t, r.do(api.Step{Menu: &api.Menu{Items: []string{"File"}}}), api.TimedOut, `nothing matches the menu "File"`)
		assert.Empty(t, r.arrived())
	})
}

func TestFillTakesNoShortcutWithALongLabelOrASecret(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		field := node("textfield", "Name", 50, 50, api.Focused)
		field.Shortened = true
		r.shows(field, node("slider", "Volume", 50, 70))
		fails(t, r.do(api.Step{Fill: &api.Fill{Locator: labelled("Name"), Value: "Ann"}}), api.Failed, `holds "", not "Ann"`)
		fails(t, r.do(api.Step{Fill: &api.Fill{Locator: labelled("Volume"), Value: "1234", Secret: true}}), api.Failed, "cannot keep a secret")
	})
}

func TestGetAndExpectTellOnlyWhatTheyKnow(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.runs(node("textfield", "Name", 50, 50), node("password", "PIN", 90, 50), node("checkbox", "All", 50, 70, api.Mixed), node("button", "OK", 90, 70))
		for control, want := range map[string]string{"Name": "", "All": "mixed", "OK": "OK"} {
			assert.Equal(t, want, r.outcome(api.Step{Get: new(labelled(control))}).Value)
		}
		expecting := func(step api.Expect) error { return r.do(api.Step{Expect: &step}) }
		require.NoError(t, expecting(api.Expect{Locator: labelled("Name"), HasValue: true}))
		fails(t, r.do(api.Step{Get: new(labelled("PIN"))}), api.Failed, "never read")
		fails(t, expecting(api.Expect{Locator: labelled("PIN"), HasValue: true}), api.Failed, "never read")
		fails(t, expecting(api.Expect{Locator: labelled("OK"), Unchecked: true}), api.Failed, "no checked state")
		fails(t, expecting(api.Expect{Locator: labelled("All"), Unchecked: true}), api.TimedOut, "it is mixed")
		fails(t, expecting(api.Expect{Locator: labelled("Name"), HasValue: true, Value: "Name"}), api.TimedOut, `to have the value "Name", but after 10s got ""`)
		fails(t, expecting(api.Expect{Locator: labelled("OK"), Count: 2}), api.TimedOut, "to match 2 controls, but after 10s it matches 1 control")
		fails(t, expecting(api.Expect{Locator: labelled("OK"), Absent: true}), api.TimedOut, "to match nothing")
		fails(t, expecting(api.Expect{Locator: api.Locator{Label: "Gone", Window: "Typo"}, Absent: true}), api.TimedOut, "no window")
		r.cut = true
		fails(t, expecting(api.Expect{Locator: labelled("Gone"), Absent: true}), api.Failed, "cannot be read")
		fails(t, expecting(api.Expect{Locator: labelled("OK"), Count: 1}), api.Failed, "cannot be read")
	})
}

// showFileDialog shows one like Qt's, which its button closes.
func (r *rig) showFileDialog(verb string) *app {
	a := r.runs(window("Files"), node("textfield", "File name:", 50, 50), node("combobox", "Files of type:", 50, 70),
		node("button", verb, 90, 50), node("button", "Cancel", 90, 70))
	a.onClick[verb] = func() { a.remove(api.RoleWindow) }
	return a
}

func choosing(path string) api.Step { return api.Step{ChooseFile: &api.ChooseFile{Path: path}} }

func TestChooseFileTypesOnlyAGoodPathAndOnlyIntoADialog(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.runs(window("Open File"), node("textfield", "File name:", 50, 50), node("button", "Cancel", 90, 70))
		fails(t, r.do(choosing("/tmp/photo.png")), api.TimedOut, "no open or save dialog")
		r.showFileDialog("Open")
		fails(t, r.do(choosing("missing.png")), api.Failed, "no file /home/missing.png")
		a := r.showFileDialog("Save")
		fails(t, r.do(choosing("/tmp")), api.Failed, "is a folder")
		fails(t, r.do(choosing("/missing/a.txt")), api.Failed, "no folder /missing")
		assert.Empty(t, r.arrived())

		a.onClick["Save"] = func() {
			a.nodes = append([]*desktop.Node{new(window("Question")), new(node("text", "Replace it?", 20, 20))}, a.nodes...)
		}
		fails(t, r.do(choosing("/tmp/photo.png")), api.Failed, `says "Replace it?"`)
	})
}

func TestChooseFileOnMacOSGoesToTheFolderAndThenNamesTheFile(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.onMacOS()
		name, confirm, goTo := node("textfield", "Save As:", 50, 50), node("button", "Save", 90, 50), node("textfield", "Go to", 50, 70)
		name.ID, name.Value, confirm.ID, goTo.ID = "saveAsNameTextField", "Untitled", "OKButton", "PathTextField"
		a := r.runs(window("Notes"), name, confirm)
		var folder, saved string
		a.onKey["cmd+shift+g"] = func() { a.add(goTo) }
		a.onKey["return"] = func() { folder, a.nodes = a.named("Go to").Value, a.nodes[:3] }
		a.onClick["Save"] = func() { saved, a.nodes = folder+"/"+a.named("Save As:").Value, a.nodes[:1] }
		require.NoError(t, r.do(choosing("Documents/new.txt")))
		assert.Equal(t, "/home/Documents/new.txt", saved)
	})
}
