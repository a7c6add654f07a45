#!/bin/sh
# Runs the bash script on stdin, with $1 as the display's size. Its output goes
# through a file, so that a server which it leaves running does not hold the
# SSH session open.
dir=$(mktemp -d /tmp/tart-remote-script.XXXXXX) || exit
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' HUP PIPE TERM
cat >"$dir/provision.sh" && : >"$dir/log" || exit
exec 3<"$dir/log"
TART_DISPLAY_SIZE=$1 bash "$dir/provision.sh" </dev/null >>"$dir/log" 2>&1 3<&- &
while kill -0 $! 2>/dev/null; do
	cat <&3
	sleep 0.2
done
cat <&3
wait $!
