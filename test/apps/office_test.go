package apps_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit/apps"
	"tart-remote/pkg/api"
)

func TestWriter(t *testing.T) {
	t.Parallel()
	runCases(t, apps.Desktop.OpenWriter, []appCase[apps.Writer]{
		// This one comes first: a window that has not yet moved reports its controls 25 pixels too high.
		{"italic-in-a-fresh-window", func(u user, writer apps.Writer) {
			u.does("click", "--text", "Italic")
			u.does("expect", "--text", "Italic", "--checked")
			u.does("type", "Dear Ada")
			assert.Equal(u.t, apps.Letter{Text: "Dear Ada\n", Italic: "Dear Ada"}, writer.Save(u.t))
		}},
		{"each-menu-once", func(u user, _ apps.Writer) {
			u.does("expect", "--text", "Format", "--role", "menu", "--count", "1")
			assert.Len(u.t, u.lists(api.RoleMenu, "Format"), 1)
			u.does("click", "--text", "Format")
			u.does("wait", "--text", "Bullets and Numbering")
			u.does("key", "Escape")
			u.does("wait", "--gone", "Bullets and Numbering")
		}},
		{"menu", func(u user, writer apps.Writer) {
			u.does("menu", "Edit", "Select All")
			u.does("type", "Kind regards")
			u.does("menu", "Edit", "Select All")
			u.does("menu", "Format", "Text", "UPPERCASE")
			apps.Await(u.t, "the saved text", "KIND REGARDS\n", func() string { return writer.Save(u.t).Text })
		}},
		{"paste-keeps-the-clipboard", writerKeepsClipboard},
		{"dialog", func(u user, writer apps.Writer) {
			u.does("key", "End") // a selection would become the table, with no dialog
			u.does("menu", "Table", "Insert Table")
			u.does("fill", "--text", "Columns", "3")
			u.does("click", "--text", "Insert", "--role", "button")
			u.awaitFront("letter.fodt - LibreOffice Writer", true)
			assert.Equal(u.t, 6, writer.Save(u.t).Cells, "two rows of three")
		}},
	})
}

func TestCalc(t *testing.T) {
	t.Parallel()
	var sheet strings.Builder
	for row := 1; row <= 200; row++ {
		fmt.Fprintf(&sheet, "Product %d,%d,in stock\n", row, row*10)
	}
	runCases(t, func(d apps.Desktop) apps.Calc { return d.OpenCalc(sheet.String()) }, []appCase[apps.Calc]{
		{"get", func(u user, _ apps.Calc) {
			u.gets("20", "--text", "B2")
			u.gets("Product 12", "--text", "A12")
			u.gets("", "--text", "E5")
			u.gets("10 pt", "--text", "Font Size")
			u.does("expect", "--text", "B2", "--value", "20")
			u.timesOut("expect", "--text", "B2", "--value", "200")
		}},
		{"values-are-listed", func(u user, _ apps.Calc) {
			u.does("wait", "--text", "Product 7")
			if cells := u.lists(api.RoleCell, "B7"); assert.Len(u.t, cells, 1) {
				assert.Equal(u.t, "70", cells[0].Value)
			}
		}},
		{"click", func(u user, calc apps.Calc) {
			u.does("click", "--text", "C3")
			u.does("type", "Sold out\n")
			assert.Equal(u.t, []string{"Product 3", "30", "Sold out"}, calc.Save(u.t)[2])
		}},
		{"fill", func(u user, calc apps.Calc) {
			u.does("fill", "--text", "B4", "1234")
			u.does("fill", "--text", "C4", "Grüße")
			u.gets("1234", "--text", "B4")
			assert.Equal(u.t, [][]string{{"Product 4", "1234", "Grüße"}, {"Product 5", "50", "in stock"}}, calc.Save(u.t)[3:5])
		}},
		{"fill-an-emoji", cellTakesEmoji},
		{"fill-past-autocorrect", cellIsNotAutocorrected},
		{"fill-after-a-click", clickedCellIsReplaced},
		{"fill-loses-no-digits", cellMustKeepDigits},
		{"out-of-view", func(u user, calc apps.Calc) {
			u.gets("1500", "--text", "B150")
			u.does("fill", "--text", "B180", "7")
			u.does("click", "--text", "C9")
			u.does("type", "Back soon\n")
			rows := calc.Save(u.t)
			assert.Equal(u.t, []string{"Product 180", "7", "in stock"}, rows[179])
			assert.Equal(u.t, []string{"Product 9", "90", "Back soon"}, rows[8])
		}},
	})
}
