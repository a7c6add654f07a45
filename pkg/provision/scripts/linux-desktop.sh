#!/bin/sh
# Fails while a desktop is on its way. Prints "ended" if this boot has had one and
# it has gone, and "none" if there will be none. It follows linux-session.sh.
seen=/tmp/.tart-remote-desktop-$(id -u)
read -r boot </proc/sys/kernel/random/boot_id

note_desktop() { (echo "$boot" >"$seen") 2>/dev/null || true; }

# Xorg's log also tells of a server that ended before anyone looked.
had_desktop() {
	grep -qsxF "$boot" "$seen" && return
	booted=$(sed -n 's/^btime //p' /proc/stat)
	for log in /var/log/Xorg.*.log /run/Xorg.log "$HOME"/.local/share/xorg/Xorg.*.log; do
		[ -f "$log" ] && [ "$(stat -c %Y "$log")" -gt "$booted" ] && return
	done
	return 1
}

if grep -q '/wayland-[0-9]' /proc/net/unix; then
	note_desktop
	exit
fi
if ! grep -q '/\.X11-unix/X' /proc/net/unix; then
	if systemctl -q is-enabled display-manager && [ "$(systemctl get-default)" = graphical.target ] && ! grep -qsxF "$boot" "$seen"; then
		echo 'the X server has not started' >&3
		exit 1
	fi 3>&2 2>/dev/null
	if had_desktop; then echo ended; else echo none; fi
	exit
fi
join_session
# An X server that cannot be asked, such as a login screen's, is as ready as it gets.
manager=$(xprop -root _NET_SUPPORTING_WM_CHECK 2>/dev/null)
# A window manager that was killed leaves the property, and takes its window along.
case $manager in
'') ;;
*'window id'*) xprop -id "${manager##* }" >/dev/null 2>&1 ;;
*) false ;;
esac || {
	echo 'X has no window manager' >&2
	exit 1
}
note_desktop
