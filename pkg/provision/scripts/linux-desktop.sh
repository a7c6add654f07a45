#!/bin/sh
# Fails while a desktop is on its way, and prints "none" if there will be none.
# It follows linux-session.sh.
grep -q '/wayland-[0-9]' /proc/net/unix && exit
if ! grep -q '/\.X11-unix/X' /proc/net/unix; then
	if systemctl -q is-enabled display-manager && [ "$(systemctl get-default)" = graphical.target ]; then
		echo 'the X server has not started' >&3
		exit 1
	fi 3>&2 2>/dev/null
	echo none
	exit
fi
join_session
# An X server that cannot be asked, such as a login screen's, is as ready as it gets.
case $(xprop -root _NET_SUPPORTING_WM_CHECK 2>/dev/null) in
'' | *'window id'*) ;;
*)
	echo 'X has no window manager' >&2
	exit 1
	;;
esac
