#!/bin/sh
# Opens $2, whose kind is $1: a url, a path, or a name, which may be a program's
# or a file's. It follows linux-session.sh.
join_session
log=$(mktemp) || exit
trap 'rm -f "$log"' EXIT

fail() {
	echo "$1" >&2
	exit 1
}

# launch SECONDS COMMAND… detaches a command, and fails if it does within that time.
launch() {
	ticks=$(($1 * 5))
	shift
	setsid "$@" </dev/null >"$log" 2>&1 &
	while kill -0 $! 2>/dev/null; do
		[ $((ticks -= 1)) -ge 0 ] || exit 0
		sleep 0.2
	done
	wait $! || fail "$1 ended with code $?: $(head -c 2000 "$log")"
	exit
}

# gio ends once the app has started, while xdg-open may stay with it.
show() {
	command -v gio >/dev/null && launch 30 gio open "$1"
	launch 1 xdg-open "$1"
}

if [ "$1" = name ]; then
	for program in "$2" "$(printf %s "$2" | tr '[:upper:]' '[:lower:]')"; do
		case $(command -v -- "$program") in /*) launch 1 "$program" ;; esac
	done
fi
case $2 in /*) file=$2 ;; *) file=$HOME/$2 ;; esac
# A shared folder can make any file look executable, so its start decides.
if [ -f "$file" ] && [ -x "$file" ]; then
	case $(head -c 4 "$file") in ?ELF | '#!'*) launch 1 "$file" ;; esac
fi
[ -e "$file" ] && show "$file"
case $1 in
url) show "$2" ;;
path) fail "the guest has no file $file" ;;
name) fail "the guest has no program or file of that name" ;;
esac
