package desktop_test

import (
	"errors"
	"image"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

type nodes = []desktop.Node

func (r *rig) list(query api.ElementQuery) (lines []string) {
	r.t.Helper()
	listing, err := r.Elements(r.t.Context(), query)
	require.NoError(r.t, err)
	for _, element := range listing.Elements {
		lines = append(lines, element.String())
	}
	return lines
}

func TestALabelMeansWhatAPersonWouldMean(t *testing.T) {
	behind := node("button", "Save", 20, 110)
	behind.InFrontWindow = false
	for name, c := range map[string]struct {
		label        string
		right, wrong desktop.Node
	}{
		"exact before partial":  {"Save", node("button", "Save", 50, 50), node("button", "Save As", 90, 50)},
		"case and ellipsis":     {"save as...", node("button", "Save  As…", 50, 50), node("button", "Save", 90, 50)},
		"curly apostrophe":      {"Don't Save", node("button", "Don’t Save", 50, 50), node("button", "Save", 90, 50)},
		"whole words":           {"OK", node("button", "OK, go", 50, 50), node("button", "Bookmarks", 90, 50)},
		"unspaced script":       {"保存", node("button", "名前を付けて保存する", 50, 50), node("button", "開く", 90, 50)},
		"control before text":   {"Name", node("textfield", "Name:", 50, 50), node("text", "Name", 90, 50)},
		"not the window":        {"Save", node("button", "Save it", 50, 50), window("Save")},
		"open menu first":       {"Save", node("menuitem", "Save", 50, 50), node("button", "Save", 90, 50)},
		"front window first":    {"Save", node("button", "Save", 50, 50), behind},
		"enabled first":         {"Save", node("button", "Save", 50, 50), node("button", "Save", 90, 50, api.Disabled)},
		"the very letters last": {"A", node("button", "A", 50, 50), node("button", "a", 90, 50)},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, r *rig) {
				r.shows(c.wrong, c.right)
				assert.Equal(t, "50,50", r.outcome(clickOn(c.label)).At.String())
				assert.Equal(t, []string{"helper click 50,50 left 1"}, r.arrived())
				assert.Zero(t, r.readings)
			})
		})
	}
}

func TestTwoMatchesAreListedWithRefsThatWork(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("button", "Open", 50, 50), node("link", "Open", 90, 50))
		fails(t, r.do(clickOn("Open")), api.Failed, "\n  @e1 button \"Open\" 50,50\n  @e2 link \"Open\" 90,50")
		assert.Empty(t, r.arrived())
		assert.Equal(t, api.Outcome{At: &api.Point{X: 90, Y: 50}, Label: "Open", Role: "link"}, r.outcome(clickRef("@e2")))
		assert.Equal(t, "50,50", r.outcome(api.Step{Click: &api.Click{Locator: api.Locator{Label: "Open", Role: "button"}}}).At.String())
	})
}

func TestAClickWaitsForItsTargetToAppearRestAndBeEnabled(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.tree = func(elapsed time.Duration) nodes {
			switch {
			case elapsed < 500*time.Millisecond:
				return nodes{node("menuitem", "Save As", 20, 50)}
			case elapsed < 2*time.Second:
				return nodes{node("button", "Save", 30, 50, api.Disabled)}
			}
			return nodes{node("button", "Save", int(min(elapsed.Milliseconds()/20, 150)), 50)}
		}
		assert.Equal(t, "150,50", r.outcome(clickOn("Save")).At.String())
	})
}

func TestAPartialMatchYieldsToALateExactOneAndIsNeverSilent(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.tree = func(elapsed time.Duration) nodes {
			return nodes{node("button", "Save All", 20, 50), node("button", "Save", 90, 50)}[:1+min(1, elapsed/(5*time.Second))]
		}
		assert.Equal(t, "90,50", r.outcome(api.Step{Click: &api.Click{Locator: api.Locator{Label: "Save", Timeout: time.Minute}}}).At.String())

		var warning string
		ctx := api.WithReporter(t.Context(), func(event api.Event) { warning = event.Message })
		require.NoError(t, r.Perform(ctx, api.Batch{Steps: []api.Step{clickOn("all")}}, nil))
		assert.Contains(t, warning, `the only partial match is "Save All"`)
	})
}

func TestAClickSaysWhyItFoundNothing(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		covered := node("button", "Back", 50, 50)
		covered.InFrontWindow = false
		r.shows(window("Editor"), node("button", "Save", 50, 70, api.Disabled), covered)
		r.reads(line("Press Quit now", 10, 10))
		fails(t, r.do(clickOn("Save")), api.TimedOut, "still disabled")
		fails(t, r.do(clickOn("Back")), api.TimedOut, "behind another window")
		fails(t, r.do(clickOn("Quit")), api.TimedOut, `nothing matches "Quit" after 10s`)
		assert.Empty(t, r.arrived())
	})
}

func TestAClickLooksAgainAfterAnotherCallersInput(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.do(clickAt(1, 1)))
		time.Sleep(time.Minute)
		r.shows(node("button", "Save", 50, 50))
		other := background(func() error { return r.do(typing("abc")) })
		click := background(func() error { return r.do(clickOn("Save")) })
		r.shows(node("button", "Save", 90, 70))
		require.NoError(t, errors.Join(<-other, <-click))
		assert.Equal(t, "helper click 90,70 left 1", r.arrived()[4])
	})
}

func TestARefFollowsItsControlAndGoesStaleWithIt(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		field, button := node("textfield", "", 50, 50, api.Focused), node("button", "Start", 90, 50)
		field.Value = "two\nlines"
		r.shows(window("Editor"), field, button)
		assert.Equal(t, []string{`@e1 window "Editor" 100,50`, `@e2 textfield value="two\nlines" focused 50,50`, `@e3 button "Start" 90,50`}, r.list(api.ElementQuery{}))
		assert.Equal(t, []string{`@e3 button "Start" 90,50`}, r.list(api.ElementQuery{Match: "BUTTON"}))
		assert.Equal(t, []string{`@e4 window "Editor" 100,50`}, r.list(api.ElementQuery{Windows: true}))

		field.Frame.X, field.Value, button.Label = 100, "other", "Delete"
		r.shows(window("Editor"), field, button)
		assert.Equal(t, api.Outcome{At: &api.Point{X: 110, Y: 50}, Role: "textfield"}, r.outcome(clickRef("@e2")))
		fails(t, r.do(clickRef("@e3")), api.Failed, "@e3 is stale")
		fails(t, r.do(clickRef("@e99")), api.Failed, "@e99 is stale")
		r.Reset()
		assert.Equal(t, []string{`@e5 button "Delete" 90,50`}, r.list(api.ElementQuery{Match: "del"}))
		fails(t, r.do(clickRef("@e2")), api.Failed, "@e2 is stale")
		assert.Len(t, r.arrived(), 1)
	})
}

func TestARefOfAnEarlierSupervisorMeansNoOtherControl(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(window("Editor"), node("button", "Keep", 90, 50))
		assert.Contains(t, r.list(api.ElementQuery{}), `@e2 button "Keep" 90,50`)
		require.NoError(t, r.Close())

		r.Desktop = desktop.New(r.config)
		r.shows(window("Editor"), node("button", "Delete", 90, 50))
		assert.Contains(t, r.list(api.ElementQuery{}), `@e102 button "Delete" 90,50`)

		fails(t, r.do(clickRef("@e2")), api.Failed, "@e2 is stale")
	})
}

func TestAWindowsRefIsClickedOnlyWhereItShowsAndHasNoLabelToReplay(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		second, third := node("window", "Mail", 150, 50), node("window", "Notes", 152, 50)
		second.InFrontWindow, third.InFrontWindow = false, false
		r.shows(node("window", "Editor", 50, 50), second, third)
		r.list(api.ElementQuery{Windows: true})
		assert.Equal(t, api.Outcome{At: &api.Point{X: 150, Y: 50}}, r.outcome(clickRef("@e2")))
		fails(t, r.do(clickRef("@e3")), api.Failed, "behind another window")
	})
}

func TestTextKeepsEqualCellsAndNamesAFieldOnce(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("text", "Name:", 20, 50), node("textfield", "Name:", 50, 50), node("cell", "0", 20, 70), node("cell", "0", 50, 70))
		text, err := r.Text(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "Name:\n0\n0", text.Text)
	})
}

func TestTextComesFromTheTreeOrElseFromOCR(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		document, menu := node("textarea", "", 50, 50), node("menu", "File", 20, 110)
		document.Value, menu.InFrontWindow, r.cut = "a\nb", false, true
		r.shows(window("Notes"), menu, document)
		text, err := r.Text(t.Context())
		require.NoError(t, err)
		assert.Equal(t, api.WindowText{Text: "Notes\na\nb", Source: api.FromTree, Cut: true}, text)

		r.shows(window("Game"), node("button", "close", 10, 10), menu) // all that the system gives a canvas
		r.reads(line("Score", 10, 40), line("12", 90, 41), line("Play", 10, 60), line("Dock", 10, 105))
		text, err = r.Text(t.Context())
		require.NoError(t, err)
		assert.Equal(t, api.WindowText{Text: "Score  12\nPlay", Source: api.FromOCR}, text)
	})
}

func TestAnAppThatIsBusyForAMomentIsAskedAgain(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		answers := []nodes{nil, {node("button", "Save", 50, 50)}}
		r.cut, r.tree = true, func(time.Duration) (answer nodes) {
			answer, answers = answers[0], answers[1:]
			return answer
		}
		assert.Equal(t, []string{`@e1 button "Save" 50,50`}, r.list(api.ElementQuery{}))
	})
}

func TestOCRFindsTextInPointsAndItsRefsGoStale(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.scale, r.helper.unproven = 2, errors.New("cannot start")
		r.reads(line("Fi1e Edit", 0, 0), line("0K", 100, 100))
		listing, err := r.Elements(t.Context(), api.ElementQuery{Match: "ok"})
		require.NoError(t, err)
		assert.Equal(t, api.FromOCR, listing.Source)
		assert.Equal(t, `@e1 text "0K" 55,52`, listing.Elements[0].String())
		require.NoError(t, r.do(clickRef("@e1"), clickOn("File")))
		assert.Equal(t, []string{"console click 55,52 left 1", "console click 5,2 left 1"}, r.arrived())
		assert.Equal(t, 1, r.readings, "a still screen is read once")

		r.reads(line("Erase", 100, 100))
		fails(t, r.do(clickRef("@e1")), api.Failed, "stale")
	})
}

func TestOCRIsTheLastResortBesideATree(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("button", "Help", 50, 50))
		r.reads(line("Allow", 100, 100))
		require.NoError(t, r.do(waiting(api.Wait{Text: "allow"})))
		fails(t, r.do(waiting(api.Wait{Gone: "allow"})), api.TimedOut, "still there")
		assert.Equal(t, "110,105", r.outcome(clickOn("Allow")).At.String())
	})
}

func TestAFailureOfOCRIsNeverNoText(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.ocrError = api.Errorf(api.Failed, "no tesseract").WithFix("install it")
		_, textErr := r.Text(t.Context())
		_, listErr := r.Elements(t.Context(), api.ElementQuery{})
		for _, err := range []error{textErr, listErr, r.do(clickOn("OK")), r.do(waiting(api.Wait{Gone: "x"})), r.do(waiting(api.Wait{Text: "x"}))} {
			fails(t, err, api.Failed, "no tesseract")
			assert.Equal(t, "install it", api.AsError(err).Fix)
		}
		r.shows(node("button", "Help", 50, 50))
		require.NoError(t, r.do(waiting(api.Wait{Gone: "x"})), "a whole tree needs no OCR")
		r.cut = true
		fails(t, r.do(waiting(api.Wait{Gone: "x"})), api.Failed, "no tesseract")
	})
}

// withoutOCR runs a scenario once with no reader, and once with one that is not installed.
func withoutOCR(t *testing.T, test func(t *testing.T, r *rig)) {
	scenario(t, func(t *testing.T, r *rig) {
		r.config.Reader = nil
		r.Desktop = desktop.New(r.config)
		test(t, r)
	})
	scenario(t, func(t *testing.T, r *rig) {
		r.ocrError = api.Errorf(api.Failed, "tesseract is %w", desktop.ErrNoOCR).WithFix("install it")
		test(t, r)
	})
}

func TestAWindowIsAwaitedWithoutOCR(t *testing.T) {
	for _, step := range []api.Step{waiting(api.Wait{Text: "Save"}), waiting(api.Wait{Gone: "Loading"}), clickOn("Save")} {
		withoutOCR(t, func(t *testing.T, r *rig) {
			r.tree = func(elapsed time.Duration) nodes {
				return nodes{window("Editor"), node("button", "Save", 50, 50)}[:2*min(1, elapsed/(5*time.Second))]
			}
			require.NoError(t, r.do(step))
			assert.InDelta(t, 5.6, r.elapsed().Seconds(), 0.6)
			assert.Equal(t, step.Click != nil, len(r.arrived()) == 1)
		})
	}
}

func TestMissingOCRIsReportedWhenTheTimeIsUp(t *testing.T) {
	const timeout = 7 * time.Second
	for _, step := range []api.Step{
		waiting(api.Wait{Text: "Save", Timeout: timeout}), waiting(api.Wait{Gone: "Save", Timeout: timeout}),
		{Click: &api.Click{Locator: api.Locator{Label: "Save", Timeout: timeout}}},
	} {
		withoutOCR(t, func(t *testing.T, r *rig) {
			err := r.do(step)
			fails(t, err, api.Failed, "not installed")
			assert.NotEmpty(t, api.AsError(err).Fix)
			assert.InDelta(t, timeout.Seconds(), r.elapsed().Seconds(), 0.11)
			assert.Empty(t, r.arrived())
		})
	}
}

func TestATextIsNotGoneBecauseItsAppStoppedAnswering(t *testing.T) {
	withoutOCR(t, func(t *testing.T, r *rig) {
		r.tree = func(elapsed time.Duration) nodes {
			return nodes{node("text", "Installing", 50, 50)}[min(1, elapsed/time.Second):]
		}
		fails(t, r.do(waiting(api.Wait{Gone: "Installing"})), api.Failed, "not installed")
	})
}

func TestAWaitWithoutOCREndsWhenTheScreenFails(t *testing.T) {
	withoutOCR(t, func(t *testing.T, r *rig) {
		r.helper.failure = assert.AnError
		require.ErrorIs(t, r.do(waiting(api.Wait{Text: "Save"})), assert.AnError)
		assert.Zero(t, r.elapsed())
	})
}

func TestAWaitEndsAsSoonAsItIsTrue(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.tree = func(elapsed time.Duration) nodes {
			if elapsed < 5*time.Second {
				return nodes{node("text", "Saving the file…", 50, 50)}
			}
			return nodes{node("text", "Saved", 50, 50)}
		}
		require.NoError(t, r.do(waiting(api.Wait{Text: "saving", Timeout: 1}), waiting(api.Wait{Gone: "Saved", Timeout: 1})))
		assert.Zero(t, r.elapsed())
		require.NoError(t, r.do(waiting(api.Wait{Gone: "Saving"}), waiting(api.Wait{Text: "Saved"})))
		assert.InDelta(t, 5, r.elapsed().Seconds(), 0.5)
		fails(t, r.do(waiting(api.Wait{Text: "Lost", Timeout: time.Second})), api.TimedOut, `"Lost" did not appear within 1s`)
	})
}

func TestAWaitDoesNotFindANumberInALongerOne(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("text", "10 failed in step 12", 50, 50))
		r.reads(line("10 failed in step 12", 0, 0))
		for _, text := range []string{"0 failed", "step 1"} {
			fails(t, r.do(waiting(api.Wait{Text: text, Timeout: 1})), api.TimedOut, "did not appear")
		}
		require.NoError(t, r.do(waiting(api.Wait{Text: "10 fail"}), waiting(api.Wait{Gone: "0 failed"})))
	})
}

func TestALongWaitLeavesTheGuestAlone(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		walks := 0
		r.tree = func(time.Duration) nodes { walks++; return nodes{node("text", "Starting", 50, 50)} }
		fails(t, r.do(waiting(api.Wait{Text: "Ready", Timeout: time.Minute})), api.TimedOut, "Ready")
		assert.Less(t, walks, 70)
		assert.InDelta(t, 60, r.elapsed().Seconds(), 0.11)
	})
}

func TestOCRsUsualSlipsAreForgivenAndOtherTextIsNot(t *testing.T) {
	for _, c := range []struct {
		read, wanted string
		found        bool
	}{
		{"UEFI Interactive She11 v2.2", "interactive shell", true},
		{"BLK0: Alias", "BLKO", true},
		{"Press E5C", "Press ESC", true},
		{"the rnodern way", "modern", true},
		{"SaveAs...", "Save As", true},
		{"Pre ferences", "Preferences", true},
		{"Prefcrences", "Preferences", true},
		{"Shell>_", "Shell>", true},
		{"3 tests failed", "0 tests failed", false},
		{"build 1234568", "build 1234567", false},
		{"Connecting", "Connected", false},
		{"Disabled", "Enabled", false},
		{"Step B done", "Step A done", false},
		{"Download", "Downloaded", false},
		{"Hello", "10", false},
	} {
		scenario(t, func(t *testing.T, r *rig) {
			r.paint = func(*image.RGBA, time.Duration) {}
			r.reads(line(c.read, 0, 0))
			assert.Equal(t, c.found, r.do(waiting(api.Wait{Text: c.wanted, Timeout: 1})) == nil, "%q in %q", c.wanted, c.read)
		})
	}
}
