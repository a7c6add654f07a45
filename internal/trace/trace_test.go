package trace_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
)

// write traces entries that are a second apart.
func write(t *testing.T, entries ...api.TraceEntry) (script, page string) {
	var scriptFile, pageFile strings.Builder
	writer, err := trace.NewWriter("demo", &scriptFile, &pageFile)
	require.NoError(t, err)
	for i, entry := range entries {
		entry.Time = time.Unix(int64(i), 0)
		require.NoError(t, writer.Add(entry))
	}
	require.NoError(t, writer.Close())
	return scriptFile.String(), pageFile.String()
}

func TestTheScriptGoesByNameAndWaitsWhereTheAgentPaused(t *testing.T) {
	at, byRef := &api.Point{X: 5, Y: 6}, &api.Step{Click: &api.Click{Locator: api.Locator{Ref: "@e7"}}}
	script, _ := write(t,
		api.TraceEntry{Opened: "Text Edit"},
		api.TraceEntry{Step: byRef, Outcome: api.Outcome{At: at, Label: "Save As…"}},
		api.TraceEntry{Step: &api.Step{Screenshot: &api.Screenshot{}}},
		api.TraceEntry{Step: byRef, Outcome: api.Outcome{At: at}},
		api.TraceEntry{Step: byRef, Failure: "it is stale:\nguest reboot"},
		api.TraceEntry{Step: &api.Step{Wait: &api.Wait{Text: "Password"}}},
		api.TraceEntry{Step: &api.Step{Type: &api.Typing{Secret: true}}},
		api.TraceEntry{Omitted: "push to a\rb"},
	)
	assert.Equal(t, `# Replay with: tart-remote do FILE
open 'Text Edit'
click --text 'Save As…'
wait --stable
# fragile: a point of the screen
click 5 6
# failed: click @e7
#   it is stale:
#   guest reboot
wait --text Password
type --secret-env TART_SECRET_1
# left out: push to a
#   b
`, script)
}

func TestThePageShowsTextAsTextAndMarksTheClick(t *testing.T) {
	const markup = `</pre><script>alert(1)</script>`
	picture := &api.Picture{Format: api.JPEG, Data: []byte("abc"), Screen: api.Size{Width: 800, Height: 600}}
	_, page := write(t,
		api.TraceEntry{Step: &api.Step{Type: &api.Typing{Text: markup}}, Failure: markup},
		api.TraceEntry{Omitted: markup},
		api.TraceEntry{Step: &api.Step{Click: &api.Click{Locator: api.Locator{Label: "OK"}}}, Outcome: api.Outcome{At: &api.Point{X: 5, Y: 6}, Picture: picture}},
	)
	assert.NotContains(t, page, "<script")
	assert.Equal(t, 3, strings.Count(page, "&lt;script&gt;alert(1)"))
	for _, part := range []string{`src="data:image/jpeg;base64,YWJj"`, `viewBox="0 0 800 600"`, `cx="5" cy="6"`, "at 2.00 s", "Steps: 3. Failed: 1."} {
		assert.Contains(t, page, part)
	}
}

func TestAStepOfANewerVersionIsLeftOutAndNotTakenForAnother(t *testing.T) {
	var entry api.TraceEntry
	require.NoError(t, json.Unmarshal([]byte(`{"Step": {"Teleport": {}}}`), &entry))
	script, _ := write(t, entry)
	assert.Equal(t, "# Replay with: tart-remote do FILE\n# left out: a step that this version of tart-remote does not know\n", script)
}
