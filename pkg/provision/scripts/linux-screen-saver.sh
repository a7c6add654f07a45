#!/bin/sh
# Keeps X from blanking the screen, and prints what it changed. It follows linux-session.sh.
join_session
before=$(xset q) && xset s off -dpms >/dev/null || exit
echo "$before" | sed -n \
	-e "s/^ *timeout: *\([1-9][0-9]*\).*/turned off X's screen saver until the next login (it started after \1 s)/p" \
	-e "s/^ *DPMS is Enabled.*/turned off the display's power saving (DPMS) until the next login/p"
