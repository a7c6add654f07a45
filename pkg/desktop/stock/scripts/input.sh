#!/bin/sh
# Sends one piece of input, and cleans up after any that was cut short.
# Arguments: post.js, pasteboard.js, then the functions below to call.
# shellcheck disable=SC2317 # the functions are called by name
post_js=$1 pasteboard_js=$2
shift 2
umask 077
busy=/tmp/tart-remote-input # holds the process group while input is under way
lent=/tmp/tart-remote-clipboard

jxa() { osascript -l JavaScript -e "$@"; }

actions() { cliclick -f -; }

events() { jxa "$post_js"; }

release() { jxa "$post_js" release >/dev/null; }

# sshd leaves a command running when its connection breaks, which a write reveals.
watch_connection() {
	(
		trap '' PIPE
		while kill -0 $$ && echo >&2; do sleep 0.2 2>/dev/null; done
		pkill -g $$ -x 'cliclick|osascript'
	) >/dev/null &
	watcher=$!
}

paste_text() {
	saved=$(jxa "$pasteboard_js" save </dev/null) &&
		printf '%s' "$saved" >"$lent" &&
		jxa "$pasteboard_js" offer | press_paste &&
		give_back
}

# Follows what pasteboard.js prints as it offers the text.
press_paste() {
	read -r _ || return
	cliclick kd:cmd t:v ku:cmd w:1 </dev/null || {
		failure=$?
		pkill -g $$ -x osascript
		return "$failure"
	}
	read -r _
}

give_back() {
	[ -s "$lent" ] || return 0
	sleep 1 # the app may read the text again, or its first reader may have been another program
	jxa "$pasteboard_js" restore <"$lent" && rm "$lent"
}

clean_up() {
	release
	give_back
	rm -f "$lent"
} 2>/dev/null

# Earlier input may still run, or have been killed. With its tool stopped, it cleans up and ends.
if [ -s "$busy" ]; then
	read -r earlier <"$busy"
	tries=0
	while [ -s "$busy" ] && [ $((tries += 1)) -le 50 ]; do
		pkill -g "$earlier" -x cliclick
		kill -0 "$earlier" || break
		sleep 0.1
	done 2>/dev/null
	[ ! -s "$busy" ] || clean_up
fi

trap : PIPE
echo $$ >"$busy"
code=0 watcher=
for step in "$@"; do
	"$step" || {
		code=$?
		break
	}
done
[ -z "$watcher" ] || kill "$watcher" 2>/dev/null
[ "$code" = 0 ] || clean_up
rm -f "$busy"
exit "$code"
