package backend

import (
	"fmt"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// HasMAC identifies a guest by its hardware address. fix is the back end's advice
// for when another machine answers.
func HasMAC(mac, fix string) guest.Identity {
	return guest.Identity{
		Script: `if [ "$(uname -s)" = Darwin ]; then /sbin/ifconfig en0; else cat /sys/class/net/*/address; fi`,
		Check: func(output string) error {
			if mac != "" && strings.Contains(strings.ToLower(output), strings.ToLower(mac)) {
				return nil
			}
			return api.Errorf(api.Failed, "%w: its MAC address is not %s", guest.ErrWrongGuest, mac).WithFix("%s", fix)
		},
	}
}

// RestartFix advises cutting a VM's power. It names the VM, since --force would stop
// the default one whoever owns it.
func RestartFix(name api.Name) string {
	return fmt.Sprintf("run `tart-remote vm-down --force --vm %[1]s` and `tart-remote vm-up --vm %[1]s`", name)
}
