package apps

import (
	"os"
	"strings"
	"testing"

	"tart-remote/internal/testkit/native"
)

// Toolkit is what a form is built with.
type Toolkit string

// The toolkits.
const (
	GTK3  Toolkit = "gtk3"
	GTK4  Toolkit = "gtk4"
	Qt    Toolkit = "qt"
	Swing Toolkit = "swing"
)

// Toolkits lists them all.
func Toolkits() []Toolkit { return []Toolkit{GTK3, GTK4, Qt, Swing} }

// Form is a window with the same controls in every toolkit:
//
//	menu bar       File (Open…, Export (As PDF, As text)), Edit (Undo, Erase)
//	fields         Customer, Password, and City ("Paris"), whose caption is not tied to it
//	numbers        the spin box Quantity (1, up to 99), the slider Volume (20, up to 100)
//	choices        Size (Small, Medium, Large, Large tall), Gift wrap, Standard or Express
//	buttons        Order, which changes "Nothing yet" to "Placed for CUSTOMER"; Refund, which is
//	               disabled; Do not save
//	context menu   of the button Parcel: Track, Share (By mail, Send copy)
//	dialogs        Reset… opens the modal "Confirm reset" (Keep, Discard); Attach… and Save report…
//	               open the file dialogs "Pick a file" and "Name the report"; F2 opens the modal
//	               "New mail", with the field To, Cancel, and the default button Send (Alt+S)
//	rows           Alice, Bob and Carol, each with a button Delete; after F3, GTK and Qt keep making them anew
//	scrolling box  the buttons Item 1 to Item 30
type Form struct {
	// Presses has the label of each button and menu item that was pressed, without its "…". A row's is
	// "Delete NAME", and a file dialog adds "open PATH" or "save PATH".
	Presses *Log

	log string
}

// python is the one that has the system's packages.
const python = "/usr/bin/python3"

// OpenForm starts a form whose window has the title.
func (d Desktop) OpenForm(toolkit Toolkit, title string) *Form {
	d.VM.T.Helper()
	switch toolkit {
	case GTK3:
		return d.startForm(title, python, "gtk_form.py", "3.0")
	case GTK4:
		return d.startForm(title, python, "gtk_form.py", "4.0")
	case Qt:
		return d.startForm(title, python, "qt_form.py")
	default:
		return d.startForm(title, "java", "Form.java")
	}
}

// OpenSlowLogin starts the window Login, with the fields User and Password and the button Next.
// Return in User gives Password the focus. So does the button, but only after some work on another
// thread, during which the app answers for its tree. Its press counts from then.
func (d Desktop) OpenSlowLogin() *Form {
	d.VM.T.Helper()
	return d.startForm("Login", python, "gtk_login.py")
}

func (d Desktop) startForm(title, program, source string, args ...string) *Form {
	d.VM.T.Helper()
	log, path := native.Home+"/"+title+".log", native.Home+"/.forms/"+source
	d.WriteFile(log, "")
	d.install(source, path)
	d.open(title, program, append([]string{path, title, log}, args...)...)
	form := &Form{log: d.Path(log)}
	form.Presses = &Log{read: func() []string { return form.Values("press") }}
	return form
}

// Values lists every value that a control has changed to. A check box's is true or false, and the
// radio buttons are "Shipping".
func (f *Form) Values(control string) (values []string) {
	data, _ := os.ReadFile(f.log) // it is gone only when the desktop is
	for line := range strings.Lines(string(data)) {
		line, whole := strings.CutSuffix(line, "\n")
		if value, found := strings.CutPrefix(line, control+"="); found && whole {
			values = append(values, value)
		}
	}
	return values
}

// ExpectValue requires that a control comes to have changed to the value.
func (f *Form) ExpectValue(t testing.TB, control, want string) {
	t.Helper()
	Await(t, "the value of "+control+" in the app", want, func() string {
		values := append([]string{"(never changed)"}, f.Values(control)...)
		return values[len(values)-1]
	})
}
