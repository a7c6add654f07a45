#!/bin/sh
# Ends the commands that still run when the connection does. See watchdog.go.
# The registry, $1, has a line "NUMBER PID" for each command. A line on stdin says
# that all up to its first number have ended, except for the other numbers.
exec 2>/dev/null
: >>"$1"
report=0
while read -r line; do report=$line; done

groups=
while read -r number pid; do
	if [ "$number" -le "${report%% *}" ]; then
		case "$report " in *" $number "*) ;; *) continue ;; esac
	fi
	# The reports lag, and what a finished command left in its group is meant to stay.
	if kill -0 "$pid"; then groups="$groups -$pid"; fi
done <"$1"
rm -f "$1"

[ -n "$groups" ] || exit 0
# shellcheck disable=SC2086 # one word for each group
set -- $groups
kill -s TERM -- "$@"
sleep 1
kill -s KILL -- "$@"
