#!/bin/sh
# Gives the X screen the width $1 and the height $2. It follows linux-session.sh.
width=$1 height=$2 size=$1x$2
fail() { printf '%s\n' "$1" >&2; exit 1; }

if grep -q '/wayland-[0-9]' /proc/net/unix; then fail 'the desktop runs on Wayland, and only an X11 display can be resized'; fi
command -v xrandr >/dev/null || fail 'the guest has no xrandr, which Debian and Ubuntu have in x11-xserver-utils'
join_session
state=$(xrandr --query) || fail 'xrandr cannot ask the X server'

# screen prints the "current" or the "maximum" size.
screen() { xrandr --current | sed -n "s/^Screen .* $1 \([0-9]*\) x \([0-9]*\).*/\1x\2/p"; }
[ "$(screen current)" != "$size" ] || exit 0

# An output that is on has a place, such as 1280x800+0+0.
output=$(printf '%s\n' "$state" | awk '/^[^ ].* [0-9]+x[0-9]+\+[0-9]+\+[0-9]+/ { print $1; exit }')
[ -n "$output" ] || fail "the X server has no output that is on, and its screen is $(screen current)"
# Its modes are indented by three spaces, and those of no output by two.
modes=$(printf '%s\n' "$state" | awk -v output="$output" '/^[^ ]/ { own = $1 == output } own && /^   [^ ]/ && !seen[$1]++ { print $1 }')

refuse() {
	fail "$1; the display offers $(printf '%s\n' "$modes" | paste -s -d , - | sed 's/,/, /g'), and nothing over $(screen maximum)"
}

# A virtual display ignores the timings. These are near CVT's reduced blanking at 60 Hz.
add_mode() {
	across=$((width + 160)) down=$((height + 30))
	xrandr --newmode "$size" $((across * down * 60 / 1000000 + 1)) "$width" $((width + 48)) $((width + 80)) $across \
		"$height" $((height + 3)) $((height + 8)) $down # fails if an interrupted run has made it
	xrandr --addmode "$output" "$size"
}

if printf '%s\n' "$modes" | grep -qxF "$size"; then
	said=$(xrandr --output "$output" --mode "$size" 2>&1) || refuse "X refused its own mode ($(printf '%s\n' "$said" | head -n 1))"
elif ! { add_mode && xrandr --output "$output" --mode "$size"; } 2>/dev/null; then
	xrandr --delmode "$output" "$size" 2>/dev/null
	xrandr --rmmode "$size" 2>/dev/null
	refuse 'X refused a new mode'
fi
[ "$(screen current)" = "$size" ] || refuse "the X screen is $(screen current) after the change"
