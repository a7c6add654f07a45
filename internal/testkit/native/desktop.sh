#!/bin/sh
# Starts X with a screen of the size $1 and the user's session on it, and ends when they are ready.
set -eu

# await PID COMMAND… repeats a command until it succeeds, or fails when the process has ended.
await() {
	pid=$1
	shift
	until "$@"; do
		kill -0 "$pid" || {
			cat "$log" >&2
			exit 1
		}
		sleep 0.02
	done
}

log=$XDG_RUNTIME_DIR/desktop.log
rm -f "$XDG_RUNTIME_DIR/x-ready" "$XDG_RUNTIME_DIR/desktop-ready"
touch "$XAUTHORITY"
xauth add "$DISPLAY" . "$(mcookie)"
setsid Xvfb "$DISPLAY" -screen 0 "$1x24" -auth "$XAUTHORITY" -nolisten tcp -noreset -displayfd 3 \
	3>"$XDG_RUNTIME_DIR/x-ready" >>"$log" 2>&1 &
await $! test -s "$XDG_RUNTIME_DIR/x-ready"
setsid /usr/local/bin/session >>"$log" 2>&1 &
await $! test -e "$XDG_RUNTIME_DIR/desktop-ready"
gdbus wait --session --timeout 60 org.a11y.Bus
