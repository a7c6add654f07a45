#!/bin/sh
# The first two arguments are the desktop's DISPLAY and XAUTHORITY, or empty if they are not known.
known_display=$1 known_authority=$2
shift 2

# join_session takes the desktop session's environment from one of its processes.
join_session() {
	# shellcheck disable=SC2013 # these names have no spaces
	for environ in $(grep -lszE "^DISPLAY=${known_display:-.*}(\.[0-9]+)?\$" /proc/[0-9]*/environ); do
		variables=$(tr '\n\0' ' \n' <"$environ") || continue
		case $variables in *SSH_CONNECTION=* | '') continue ;; esac
		# A tmux server, for one, outlives the login whose environment it has.
		[ -z "$known_authority" ] || grep -qszxF "XAUTHORITY=$known_authority" "$environ" || continue
		while IFS= read -r variable; do
			case ${variable%%=*} in
			DISPLAY | WAYLAND_DISPLAY | XAUTHORITY | DBUS_SESSION_BUS_ADDRESS | LANG | XDG_*) export "${variable?}" ;;
			esac
		done <<-END
			$variables
		END
		[ -z "$DBUS_SESSION_BUS_ADDRESS" ] || break
	done
	if [ -n "$known_display" ]; then
		export DISPLAY="$known_display" XAUTHORITY="${known_authority:-$HOME/.Xauthority}"
		unset WAYLAND_DISPLAY
	fi
} 2>/dev/null
