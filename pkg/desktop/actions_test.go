package desktop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// The guest shows what the examples of package steps refer to.
func TestEveryKindOfStepIsCarriedOut(t *testing.T) {
	for _, kind := range steps.Kinds() {
		for _, example := range kind.Examples {
			t.Run(strings.Join(steps.CommandLine(example), " "), func(t *testing.T) {
				scenario(t, func(t *testing.T, r *rig) {
					r.size = api.Size{Width: 800, Height: 600}
					r.shows(node("button", "Save As", 50, 50))
					_, err := r.Elements(t.Context(), api.ElementQuery{}) // issues @e1
					require.NoError(t, err)
					if _, isSecret := steps.SecretOf(example); isSecret {
						example = steps.WithText(example, "hunter2")
					}

					require.NoError(t, r.do(example))

					changed := len(r.arrived()) > 0 || r.helper.clipboard != ""
					assert.Equal(t, kind.Effect == steps.Input, changed, "whether input reached a driver")
				})
			})
		}
	}
}

func TestAClickOnAControlKeepsItsButtonAndCount(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(node("button", "Save", 50, 50))
		require.NoError(t, r.do(api.Step{Click: &api.Click{Locator: api.Locator{Label: "Save"}, Button: api.Right, Count: 2}}))
		assert.Equal(t, []string{"helper click 50,50 right 2"}, r.arrived())
	})
}
