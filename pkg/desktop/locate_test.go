package desktop_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

func clicking(locator api.Locator) api.Step { return api.Step{Click: &api.Click{Locator: locator}} }

func TestAClickCostsOneQueryAndNoPause(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("button", "Save", 50, 50))
		require.NoError(t, r.do(clickAt(1, 1), api.Step{Click: &api.Click{Locator: api.Locator{Label: "Save"}, Button: api.Right, Count: 2}}))
		assert.Equal(t, "helper click 50,50 right 2", r.arrived()[1])
		require.Len(t, r.queries, 1)
		assert.Equal(t, desktop.Aim, r.queries[0].Action)
		assert.False(t, r.queries[0].Explain)
		assert.Zero(t, r.elapsed())
		assert.Zero(t, r.captures)
	})
}

func TestTwoMatchesAreListedWithLocatorsAndRefsThatWork(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("button", "Open", 50, 50), node("link", "Open", 90, 50))
		err := r.do(clickOn("Open"))
		fails(t, err, api.Failed, "\n  @e1 button \"Open\" 50,50  --text Open --role button\n  @e2 link \"Open\" 90,50  --text Open --role link")
		assert.InDelta(t, 1.1, r.elapsed().Seconds(), 0.1)
		assert.Empty(t, r.arrived())
		assert.Equal(t, "50,50", r.outcome(clicking(api.AsError(err).Candidates[0].Locator)).At.String())

		require.NoError(t, r.do(clickRef("@e2")))
		assert.Equal(t, "helper click 90,50 left 1", r.arrived()[1])
	})
}

func TestAClickWaitsForItsControlAndLetsOthersActMeanwhile(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.tree = func(elapsed time.Duration) nodes {
			switch {
			case elapsed < 500*time.Millisecond:
				return nodes{node("button", "Save", 20, 50), node("button", "Save", 50, 50)}
			case elapsed < 2*time.Second:
				return nodes{node("button", "Save", 30, 50, api.Disabled)}
			}
			return nodes{node("button", "Save", 150, 50)}
		}
		click := background(func() error { return r.do(clickOn("Save")) })
		require.NoError(t, errors.Join(r.do(clickAt(1, 1)), <-click))
		assert.Equal(t, []string{"helper click 1,1 left 1", "helper click 150,50 left 1"}, r.arrived())
		assert.InDelta(t, 2.1, r.elapsed().Seconds(), 0.11)
	})
}

func TestAClickSaysWhyItFoundNothing(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("button", "Print", 50, 70, api.Disabled), node("button", "Do not save", 50, 50))
		r.reads(line("Quit", 10, 10))
		fails(t, r.do(clickOn("Print")), api.TimedOut, `"Print" is disabled`)
		fails(t, r.do(clickOn("Quit")), api.TimedOut, `nothing matches "Quit" after 10s`)
		partial := r.do(clickOn("Save"))
		fails(t, partial, api.TimedOut, "--text 'Do not save'")
		assert.Contains(t, api.AsError(partial).Fix, "--contains")
		r.cut = true
		fails(t, r.do(clickOn("Do not save")), api.Failed, "part of the window still cannot be read")
		assert.Empty(t, r.arrived())
		assert.Zero(t, r.readings, "OCR never overrules a tree")
	})
}

func TestAWindowIsNamedByWholeWordsAndRaisedOnlyForInput(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		windows := nodes{window("Editor"), window("Notes"), window("Old Notes"), window("Old Notebook")}
		for i := range windows {
			windows[i].Identity, windows[i].InFrontWindow = windows[i].Label, i == 0
		}
		r.shows(append(windows, node("button", "Save", 50, 50))...)
		in := func(title string) api.Locator { return api.Locator{Label: "Save", Window: title} }

		require.NoError(t, r.do(api.Step{Get: new(in("notes"))}, clicking(in("Editor"))))
		time.Sleep(time.Second) // or the next click would wait, and look twice
		require.NoError(t, r.do(clicking(in("notes"))))
		assert.Equal(t, []string{"helper click 50,50 left 1", "helper focus Notes", "helper click 50,50 left 1"}, r.arrived())
		assert.Equal(t, "Notes", r.queries[2].Window)
		fails(t, r.do(clicking(in("Note"))), api.TimedOut, `no window's title holds "Note"`)
		several := r.do(clicking(in("Old")))
		fails(t, several, api.Failed, "--window 'Old Notebook'")

		ref := api.AsError(several).Candidates[1].Ref
		closed := r.replay(api.Step{Window: &api.WindowStep{Action: api.CloseWindow, Title: string(ref)}})
		assert.Equal(t, "helper close Old Notebook", r.arrived()[3])
		assert.Equal(t, "Old Notebook", closed.Step.Window.Title)
	})
}

func TestOCRReadsOnlyWhatShowsOfAWindowWithNoTree(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.unread = []desktop.Unread{{
			Frame: api.Rect{X: 20, Y: 30, Width: 150, Height: 80}, Covers: []api.Rect{{X: 100, Y: 70, Width: 100, Height: 50}}, Title: "Game", Fix: "use open",
		}}
		r.reads(line("Do not save", 0, 0), line("Play", 0, 20), line("Erase", 90, 50), line("Keep all files", 30, 60))
		assert.Equal(t, "30,55", r.outcome(clickOn("Play")).At.String())
		assert.Equal(t, "78,35", r.outcome(clicking(api.Locator{Contains: "save"})).At.String())
		fails(t, r.do(clickOn("Erase")), api.TimedOut, "nothing matches")
		fails(t, r.do(clickOn("Keep all")), api.TimedOut, "nothing matches")
		fails(t, r.do(waiting(api.Wait{Gone: "Keep"})), api.TimedOut, "still there")
		assert.Contains(t, api.AsError(r.do(clickOn("Save"))).Fix, "--contains")
		fails(t, r.do(clickOn("保存")), api.Failed, "OCR cannot read '保'")
		for _, step := range []api.Step{
			clicking(api.Locator{Label: "Play", Role: api.RoleButton}), clicking(api.Locator{Label: "Play", In: "Game"}),
			{Fill: &api.Fill{Locator: api.Locator{Label: "Play"}}}, {Expect: &api.Expect{Locator: api.Locator{Label: "Quit"}, Absent: true}},
		} {
			err := r.do(step)
			fails(t, err, api.Failed, `the window "Game" has no accessibility tree`)
			assert.Equal(t, "use open", api.AsError(err).Fix)
		}
		assert.Len(t, r.arrived(), 2)
	})
}

func TestWindowsNeedNoAccessibilityBus(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.lacks = api.AbilityTree
		notes := window("Notes")
		notes.Identity, notes.Value = "notes", "editor"
		r.shows(notes, window(""))
		r.reads(line("Save", 10, 10))
		require.NoError(t, r.do(
			api.Step{Wait: &api.Wait{Window: "Notes"}},
			api.Step{Window: &api.WindowStep{Action: api.MaximizeWindow, Title: "Notes"}},
			api.Step{Quit: &api.Quit{App: "editor"}},
		))
		fails(t, r.do(api.Step{Quit: &api.Quit{App: "."}}), api.TimedOut, "no app called")
		fails(t, r.do(clicking(api.Locator{Label: "Save", Window: "Notes"})), api.Failed, "no tree here")
		assert.Equal(t, []string{"helper maximize notes", "helper quit notes"}, r.arrived())
	})
}
