package linux_test

import "testing"

func TestUpFailsWhileTheXServerIsDead(t *testing.T) {
	guest := sharedVM(t)
	// While its script is stopped, init does not start the desktop again.
	guest.Shell(`pid=$(busybox pidof Xorg); cut -d' ' -f4 /proc/$pid/stat >/tmp/desktop.pid
		sudo kill -STOP $(cat /tmp/desktop.pid); sudo kill $pid; while grep -q X11-unix /proc/net/unix; do sleep 0.1; done`)

	dead := guest.Run("vm-up", "--timeout", "5")
	guest.Shell("sudo kill -CONT $(cat /tmp/desktop.pid)")
	guest.Run("vm-up").OK(t)

	dead.Exits(t, 5, "the desktop is not usable", "has ended")
	typescript := guest.Witness().OpenTypescript()
	guest.Run("type", "--driver", "helper", "back").OK(t)
	guest.Witness().AwaitFile(typescript, "back")
}
