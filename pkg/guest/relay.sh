#!/bin/sh
# Runs the line in TART_REMOTE_LINE in the shell $1, and then prints the mark $2 on
# stdout and stderr. See relay.go.
set -- "$@" "$TART_REMOTE_LINE"
unset TART_REMOTE_LINE TART_REMOTE_RELAY
# A signal to the process group, as from `kill 0`, is for the command alone.
trap '' HUP INT QUIT TERM USR1 USR2

# Copies stdin for as long as anything holds it. Once this script has exited and the
# session is closed, it discards instead, so that no job dies of a broken pipe.
relay() {
	# shellcheck disable=SC2016 # the other sh expands it
	{ /bin/sh -c 'cat || kill -0 "$0" || exec cat >/dev/null' $$ <&6 2>/dev/null 3>&- 4>&- 5>&- 6>&- & } 6<&0
}

run() {
	(
		trap - HUP INT QUIT TERM USR1 USR2
		exec "$1" -c "$3" 2>&1 >&3 3>&- 4>&- 5>&-
	)
	code=$?
	printf %b "$2"
	printf %b "$2" >&3
	echo "$code" >&5
}

# 3 is the command's stdout, 4 is the session's, and 5 carries the exit code.
exec 4>&1
code=$({ { run "$@" 2>/dev/null | relay >&2; } 3>&1 | relay >&4; } 5>&1)
exit "${code:-255}"
