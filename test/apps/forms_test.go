package apps_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/native"
)

const formTitle = "Shipping desk"

func TestForms(t *testing.T) {
	inParallel(t, apps.Toolkits(), func(t *testing.T, toolkit apps.Toolkit) {
		runCases(t, func(d apps.Desktop) *apps.Form {
			form := d.OpenForm(toolkit, formTitle)
			d.VM.Run("wait", "--text", "Gift wrap") // so that no command fails only for being early; the cases report a failure
			return form
		}, formCases)
	})
}

// presses requires that a command presses one thing.
func presses(u user, form *apps.Form, want string, args ...string) {
	u.t.Helper()
	u.does(args...)
	form.Presses.Expect(u.t, want)
}

var formCases = []appCase[*apps.Form]{
	{"click", func(u user, form *apps.Form) {
		u.says(u.cannot("click", "--text", "Do not"), "Do not save")
		u.cannot("click", "--text", "Save")
		u.says(u.cannot("click", "--text", "Refund"), "disabled")
		presses(u, form, "Do not save", "click", "--text", "Do not save")
	}},
	{"fill", func(u user, form *apps.Form) {
		for _, value := range []string{"Ada Lovelace", testkit.Greeting, "", "Bo"} {
			u.does("fill", "--text", "Customer", value)
			form.ExpectValue(u.t, "Customer", value)
			u.gets(value, "--text", "Customer")
		}
		presses(u, form, "Order", "click", "--text", "Order")
		u.does("wait", "--text", "Placed for Bo")
		u.gets("Placed for Bo", "--contains", "Placed for")
		u.does("wait", "--gone", "Nothing yet")
	}},
	{"fill-by-caption", func(u user, form *apps.Form) {
		u.gets("Paris", "--text", "City")
		u.does("fill", "--text", "City", "Lyon")
		form.ExpectValue(u.t, "City", "Lyon")
	}},
	{"password", func(u user, form *apps.Form) {
		for _, secret := range []string{"first secret", "s3cr$t"} {
			fill := u.VM.Command("fill", "--text", "Password", "--secret-env", "FORM_PASSWORD")
			fill.Env = append(fill.Env, "FORM_PASSWORD="+secret)
			testkit.Run(u.t, fill).OK(u.t)
			form.ExpectValue(u.t, "Password", secret)
			got := u.VM.Run("get", "--text", "Password")
			assert.NotContains(u.t, got.Stdout+got.Stderr+u.does("elements")+u.does("text"), secret)
		}
	}},
	{"picture", formMatchesItsPicture},
	{"foreign-secret", formTakesForeignSecret},
	{"fill-keeps-the-clipboard", formKeepsClipboard},
	{"spin-box", func(u user, form *apps.Form) {
		u.does("fill", "--text", "Quantity", "42")
		form.ExpectValue(u.t, "Quantity", "42")
		u.gets("42", "--text", "Quantity")

		changes := form.Values("Quantity")
		u.does("click", "--text", "Quantity")
		u.does("expect", "--text", "Quantity", "--focused")
		assert.Equal(u.t, changes, form.Values("Quantity"), "a click must miss the plus and minus buttons")
		u.cannot("fill", "--text", "Quantity", "500")
	}},
	{"slider", func(u user, form *apps.Form) {
		u.gets("20", "--text", "Volume")
		u.does("fill", "--text", "Volume", "73")
		form.ExpectValue(u.t, "Volume", "73")
		u.does("expect", "--text", "Volume", "--value", "73")
		u.cannot("fill", "--text", "Volume", "101")
	}},
	{"select", func(u user, form *apps.Form) {
		u.gets("Small", "--text", "Size")
		for _, option := range []string{"Large tall", "Large", "Large"} {
			u.does("select", "--text", "Size", option)
			form.ExpectValue(u.t, "Size", option)
			u.gets(option, "--text", "Size")
		}
		u.cannot("select", "--text", "Size", "Huge")
		presses(u, form, "Order", "click", "--text", "Order") // the list is closed again
		assert.Equal(u.t, []string{"Large tall", "Large"}, form.Values("Size"))
	}},
	{"check", func(u user, form *apps.Form) {
		for _, command := range []string{"uncheck", "check", "check", "uncheck"} {
			u.does(command, "--text", "Gift wrap")
			u.does("expect", "--text", "Gift wrap", "--"+command+"ed")
		}
		form.ExpectValue(u.t, "Gift wrap", "false")
		assert.Equal(u.t, []string{"true", "false"}, form.Values("Gift wrap"))
	}},
	{"radio", func(u user, form *apps.Form) {
		u.does("check", "--text", "Express")
		form.ExpectValue(u.t, "Shipping", "Express")
		u.does("expect", "--text", "Express", "--checked")
		u.does("expect", "--text", "Standard", "--unchecked")
		u.cannot("uncheck", "--text", "Express")
	}},
	{"expect", func(u user, _ *apps.Form) {
		u.does("fill", "--text", "Customer", "Johnson")
		u.does("check", "--text", "Standard")
		u.does("click", "--text", "Customer")
		for _, c := range []struct{ holds, fails []string }{
			{[]string{"Item 30"}, []string{"Item 31"}},
			{[]string{"Item 31", "--absent"}, []string{"Item 30", "--absent"}},
			{[]string{"Customer", "--value", "Johnson"}, []string{"Customer", "--value", "John"}},
			{[]string{"Standard", "--checked"}, []string{"Express", "--checked"}},
			{[]string{"Express", "--unchecked"}, []string{"Standard", "--unchecked"}},
			{[]string{"Order", "--enabled"}, []string{"Refund", "--enabled"}},
			{[]string{"Refund", "--disabled"}, []string{"Order", "--disabled"}},
			{[]string{"Customer", "--focused"}, []string{"City", "--focused"}},
			{[]string{"Delete", "--count", "3"}, []string{"Delete", "--count", "2"}},
		} {
			u.does(append([]string{"expect", "--text"}, c.holds...)...)
			u.timesOut(append([]string{"expect", "--text"}, c.fails...)...)
		}
		u.says(u.timesOut("expect", "--text", "Customer", "--value", "Johnsen"), "Johnsen", "Johnson")
	}},
	{"menu", func(u user, form *apps.Form) {
		presses(u, form, "Open", "menu", "File", "Open")
		presses(u, form, "As text", "menu", "File", "Export", "As text")
		u.cannot("menu", "File", "Export", "As")
		u.cannot("menu", "File", "Undo")
		presses(u, form, "Undo", "menu", "Edit", "Undo")
	}},
	{"context-menu", func(u user, form *apps.Form) {
		u.does("click", "--text", "Parcel", "--button", "right")
		presses(u, form, "Track", "menu", "Track")
		u.does("click", "--text", "Parcel", "--button", "right")
		presses(u, form, "By mail", "menu", "Share", "By mail")
	}},
	{"out-of-view", func(u user, form *apps.Form) {
		for _, item := range []string{"Item 28", "Item 2", "Item 15"} {
			presses(u, form, item, "click", "--text", item)
		}
	}},
	{"equal-buttons", func(u user, form *apps.Form) {
		u.cannot("click", "--text", "Delete")
		u.cannot("click", "--text", "Delete", "--in", "Dave")
		presses(u, form, "Delete Bob", "click", "--text", "Delete", "--in", "Bob")
		presses(u, form, "Delete Carol", "click", "--text", "Delete", "--nth", "3")
	}},
	{"modal-dialog", func(u user, form *apps.Form) {
		presses(u, form, "Reset", "click", "--text", "Reset")
		u.does("wait", "--window", "Confirm reset")
		u.cannot("click", "--text", "Do not save")
		u.cannot("click", "--text", "Do not save", "--window", formTitle)
		u.cannot("click", "--text", "Delete", "--in", "Alice", "--window", formTitle)
		presses(u, form, "Keep", "click", "--text", "Keep")
		presses(u, form, "Do not save", "click", "--text", "Do not save")
	}},
	{"choose-file-to-open", func(u user, form *apps.Form) {
		const path = native.Home + "/my files/it's here.txt"
		u.WriteFile(path, "")
		u.WriteFile(path+".old", "")
		u.cannot("choose-file", path) // no dialog is open
		presses(u, form, "Attach", "click", "--text", "Attach")
		presses(u, form, "open "+path, "choose-file", path)
		u.awaitFront(formTitle, true)
	}},
	{"choose-file-to-save", func(u user, form *apps.Form) {
		const path = native.Home + "/reports/März.txt"
		u.Shell("mkdir -p reports")
		presses(u, form, "Save report", "click", "--text", "Save report")
		presses(u, form, "save "+path, "choose-file", path)
		u.awaitFront(formTitle, true)
	}},
	{"replay", formReplays},
}
