// Package session reports why an attached machine's desktop cannot take input, the
// same way for every system.
package session

import "tart-remote/pkg/api"

// Locked reports a locked screen. evidence says how that is known, and may be empty.
func Locked(evidence string) error {
	if evidence != "" {
		evidence = " (" + evidence + ")"
	}
	return api.Errorf(api.Failed, "the machine's screen is locked%s", evidence).WithSession(api.ScreenLocked).
		WithFix("unlock it at the machine, or with `tart-remote view` if it is attached already; turn its automatic lock off for unattended runs")
}

// AtLoginWindow reports that nobody is at the console.
func AtLoginWindow(user string) error {
	return api.Errorf(api.Failed, "the machine shows its login window, not the desktop of %s", user).WithSession(api.LoginWindow).
		WithFix("log in as %s at the machine; turn automatic login on for unattended runs", user)
}

// OtherUser reports that someone else is at the console.
func OtherUser(other, user string) error {
	return api.Errorf(api.Failed, "another user, %s, is logged in at the machine's screen, not %s", other, user).WithSession(api.OtherUser).
		WithFix("switch to %s at the machine, or attach it as %s", user, other)
}
