package desktop

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/api"
)

func TestANumberThatLostCharactersIsAnotherValue(t *testing.T) {
	for _, c := range []struct {
		role        api.Role
		want, shown string
		same        bool
	}{
		{api.RoleCell, "007", "7", false},
		{api.RoleCell, "-07", "-7", false},
		{api.RoleCell, "+4912345", "4912345", false},
		{api.RoleCell, "12E3", "1.20E+04", false},
		{api.RoleCell, "10000000000000000001", "1E+19", false},
		{api.RoleSpinButton, "007", "7", false},
		{api.RoleCell, "007", "007", true},
		{api.RoleCell, "0.50", "0.5", true},
		{api.RoleCell, ".5", "0.5", true},
		{api.RoleSpinButton, "1.50", "1.5", true},
		{api.RoleSpinButton, "7", "07", true},
		{api.RoleSpinButton, "+5", "+5.0 dB", true},
		{api.RoleSlider, "+5", "5", true},
	} {
		var control Node
		control.Role, control.Value = c.role, c.shown
		assert.Equal(t, c.same, sameValue(control, c.want), "%+v", c)
	}
}
