package provision

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/stock"
)

const appleEvents = "AppleEvents"

// Lists under Privacy & Security in System Settings.
const (
	accessibilityList   = "Accessibility"
	screenRecordingList = "Screen & System Audio Recording"
	filesList           = "Files & Folders"
)

// service is something that macOS asks the user about.
type service struct {
	name string
	tcc  string
	db   database
	// list has the service's switches in System Settings.
	list string
}

func services() []service {
	return []service{
		{"accessibility", "Accessibility", systemDB, accessibilityList},
		{"automation", appleEvents, userDB, "Automation"},
		{"bluetooth", "BluetoothAlways", userDB, "Bluetooth"},
		{"calendar", "Calendar", userDB, "Calendars"},
		{"camera", "Camera", userDB, "Camera"},
		{"contacts", "AddressBook", userDB, "Contacts"},
		{"desktop-folder", "SystemPolicyDesktopFolder", userDB, filesList},
		{"documents-folder", "SystemPolicyDocumentsFolder", userDB, filesList},
		{"downloads-folder", "SystemPolicyDownloadsFolder", userDB, filesList},
		{"full-disk", "SystemPolicyAllFiles", systemDB, "Full Disk Access"},
		{"input-monitoring", "ListenEvent", systemDB, "Input Monitoring"},
		{"microphone", "Microphone", userDB, "Microphone"},
		{"network-volumes", "SystemPolicyNetworkVolumes", userDB, filesList},
		{"photos", "Photos", userDB, "Photos"},
		{"post-event", "PostEvent", systemDB, accessibilityList},
		{"reminders", "Reminders", userDB, "Reminders"},
		{"removable-volumes", "SystemPolicyRemovableVolumes", userDB, filesList},
		{"screen", "ScreenCapture", systemDB, screenRecordingList},
		{"speech", "SpeechRecognition", userDB, "Speech Recognition"},
	}
}

// Services lists the names that SetPermission takes.
func Services() []string {
	var names []string
	for _, s := range services() {
		if s.tcc == appleEvents {
			s.name += ":BUNDLE_ID"
		}
		names = append(names, s.name)
	}
	return names
}

// The length is not in the pattern, which every command would pay to compile.
var bundleForm = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)

func isBundleID(text string) bool { return len(text) <= 255 && bundleForm.MatchString(text) }

// CheckPermission refuses a change that no guest could make.
func CheckPermission(change api.PermissionChange) error {
	_, _, err := permissionSQL(change)
	return err
}

func permissionSQL(change api.PermissionChange) (service, string, error) {
	name, target, _ := strings.Cut(strings.TrimSpace(change.Service), ":")
	i := slices.IndexFunc(services(), func(s service) bool {
		// The other two are tccutil's name and the database's.
		return strings.EqualFold(name, s.name) || strings.EqualFold(name, s.tcc) || strings.EqualFold(name, "kTCCService"+s.tcc)
	})
	if i < 0 || target != "" && services()[i].tcc != appleEvents {
		return service{}, "", api.Errorf(api.Usage, "%q is not a service", change.Service).WithFix("use one of %s", strings.Join(Services(), ", "))
	}
	s := services()[i]
	if s.tcc == appleEvents && !isBundleID(target) {
		return s, "", api.Errorf(api.Usage, "automation needs the app to be controlled, as in automation:com.apple.finder")
	}
	if !isBundleID(change.BundleID) {
		return s, "", api.Errorf(api.Usage, "%q is not a bundle ID such as com.example.App", change.BundleID).
			WithFix("`tart-remote exec -- defaults read /Applications/NAME.app/Contents/Info CFBundleIdentifier` prints an app's")
	}
	// The old row goes first, because it may be tied to an earlier build.
	e := entry{service: s.tcc, client: change.BundleID, target: target}
	switch change.Verdict {
	case api.Grant:
		return s, e.remove() + e.ensure(allowed), nil
	case api.Deny:
		return s, e.remove() + e.ensure(denied), nil
	case api.Reset:
		return s, e.remove(), nil
	default:
		return s, "", api.Errorf(api.Usage, "%q is not grant, deny or reset", change.Verdict)
	}
}

// SetPermission changes one TCC entry of an app.
func (p *Provisioner) SetPermission(ctx context.Context, change api.PermissionChange) error {
	s, sql, err := permissionSQL(change)
	if err != nil {
		return err
	}
	system, err := p.Guest.System(ctx)
	if err != nil {
		return err
	}
	if system.OS != api.Darwin {
		return api.Errorf(api.Failed, "only macOS has these permissions, and the guest runs %s", system.OS)
	}
	m := mac{p, system}
	_, err = m.writeTCC(ctx, s.db, sql)
	if p.Attached && errors.Is(err, errSIP) {
		return api.AsError(err).WithFix("%s", manualPermissionFix(s, change))
	}
	if err != nil || s.name != "screen" || change.Verdict != api.Grant {
		return err
	}
	// Screen capture has a second prompt.
	approve := func(ctx context.Context) error {
		changed, err := stock.ApproveApp(ctx, m.Guest, change.BundleID)
		m.reportApproval(ctx, changed, "by "+change.BundleID)
		return err
	}
	return p.runSteps(ctx, []step{
		{name: "no screen capture alert", run: approve, optional: true},
		{name: "capture", run: m.awaitPicture, optional: true},
	}, func(step) {})
}

func manualPermissionFix(s service, change api.PermissionChange) string {
	if change.Verdict == api.Reset {
		return fmt.Sprintf("run `tart-remote exec -- tccutil reset %s %s`", s.tcc, change.BundleID)
	}
	position := "on"
	if change.Verdict == api.Deny {
		position = "off"
	}
	return fmt.Sprintf("at the Mac, answer the app's own prompt, or turn its switch %s in System Settings > Privacy & Security > %s", position, s.list)
}
