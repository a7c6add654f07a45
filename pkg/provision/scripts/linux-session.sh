#!/bin/sh
# join_session takes the desktop session's environment from one of its processes.
join_session() {
	# shellcheck disable=SC2013 # these names have no spaces
	for environ in $(grep -lsz '^DISPLAY=' /proc/[0-9]*/environ); do
		variables=$(tr '\n\0' ' \n' <"$environ") || continue
		case $variables in *SSH_CONNECTION=* | '') continue ;; esac
		while IFS= read -r variable; do
			case ${variable%%=*} in
			DISPLAY | WAYLAND_DISPLAY | XAUTHORITY | DBUS_SESSION_BUS_ADDRESS | LANG | XDG_*) export "${variable?}" ;;
			esac
		done <<-END
			$variables
		END
		[ -z "$DBUS_SESSION_BUS_ADDRESS" ] || break
	done
} 2>/dev/null
