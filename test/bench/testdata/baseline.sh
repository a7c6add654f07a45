#!/bin/bash
# The host's half of the baseline: an address lookup, then one ssh to the guest over a
# ControlMaster, which runs a one-shot tool. Arguments: mac or linux, the action, its own.
set -eu
system=$1 action=$2
shift 2

case $system in
mac) address=$(/opt/homebrew/bin/tart ip x):22 ;;
linux) address=$(cat ~/address) ;;
esac

guest() {
	SSH_ASKPASS=~/askpass SSH_ASKPASS_REQUIRE=force exec ssh -F /dev/null -p "${address#*:}" \
		-o ControlMaster=auto -o ControlPath=~/guest.ctl -o ControlPersist=10m \
		-o PreferredAuthentications=password -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR \
		"admin@${address%:*}" "PATH=/opt/homebrew/bin:\$PATH; $1"
}

case $system-$action in
mac-click) guest "cliclick m:$1,$2 c:$1,$2" ;;
mac-key) guest "cliclick kp:$1 && cliclick ku:cmd,alt,ctrl,shift" ;;
mac-screenshot) guest "screencapture -x /tmp/shot.png && cat /tmp/shot.png" ;;
# Without --delay 0, xdotool sleeps for 100 ms after a click.
linux-click) guest "xdotool mousemove $1 $2 click --delay 0 1" ;;
linux-key) guest "xdotool key --delay 0 $1" ;;
linux-screenshot) guest "import -silent -window root png:-" ;;
*-exec) guest "$*" ;;
*) exit 2 ;;
esac
