package api

import "slices"

// Role is what kind of thing an element is. It is the same word on every system.
type Role string

// The roles. An element that only holds others has none.
const (
	RoleButton     Role = "button"
	RoleCell       Role = "cell"
	RoleCheckBox   Role = "checkbox"
	RoleComboBox   Role = "combobox"
	RoleDialog     Role = "dialog"
	RoleHeading    Role = "heading"
	RoleImage      Role = "image"
	RoleLink       Role = "link"
	RoleList       Role = "list"
	RoleListItem   Role = "listitem"
	RoleMenu       Role = "menu"
	RoleMenuItem   Role = "menuitem"
	RolePassword   Role = "password"
	RoleProgress   Role = "progress"
	RoleRadio      Role = "radio"
	RoleRow        Role = "row"
	RoleSlider     Role = "slider"
	RoleSpinButton Role = "spinbutton"
	RoleTab        Role = "tab"
	RoleText       Role = "text"
	RoleTextArea   Role = "textarea"
	RoleTextField  Role = "textfield"
	RoleWindow     Role = "window"
)

// Roles lists every role.
func Roles() []Role {
	return []Role{
		RoleButton, RoleCell, RoleCheckBox, RoleComboBox, RoleDialog, RoleHeading, RoleImage, RoleLink, RoleList, RoleListItem,
		RoleMenu, RoleMenuItem, RolePassword, RoleProgress, RoleRadio, RoleRow, RoleSlider, RoleSpinButton, RoleTab,
		RoleText, RoleTextArea, RoleTextField, RoleWindow,
	}
}

// IsPlain is true of an element that is nothing without its label.
func (r Role) IsPlain() bool {
	return slices.Contains([]Role{RoleText, RoleImage, RoleCell, RoleRow, RoleHeading, RoleListItem}, r)
}
