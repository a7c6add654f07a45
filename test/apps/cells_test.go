package apps_test

import (
	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit/apps"
)

func cellTakesEmoji(u user, calc apps.Calc) {
	u.does("fill", "--text", "C11", "hi 😀")
	assert.Equal(u.t, []string{"Product 11", "110", "hi 😀"}, calc.Save(u.t)[10])
}

func cellIsNotAutocorrected(u user, calc apps.Calc) {
	u.does("fill", "--text", "A13", "Bob's")
	u.does("fill", "--text", "C13", "TWo")
	assert.Equal(u.t, []string{"Bob's", "130", "TWo"}, calc.Save(u.t)[12])
}

// A double click would open the cell's editor, and the value would go into the old one.
func clickedCellIsReplaced(u user, calc apps.Calc) {
	u.VM.Feed("click --text C17\nfill --text C17 gone\n", "do").OK(u.t)
	assert.Equal(u.t, []string{"Product 17", "170", "gone"}, calc.Save(u.t)[16])
}

func cellMustKeepDigits(u user, _ apps.Calc) {
	for _, c := range []struct{ cell, value, shown string }{{"B14", "007", "7"}, {"B15", "+4912345", "4912345"}} {
		u.VM.Run("fill", "--text", c.cell, c.value, "--timeout", "2s").Exits(u.t, 1, `holds "`+c.shown+`"`)
	}
	u.timesOut("expect", "--text", "B14", "--value", "007")
	u.does("fill", "--text", "B16", "1.50")
}
