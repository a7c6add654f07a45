#!/bin/sh
# Keeps the guest and its display from sleeping, and prints what it changed. It
# runs as root. With the argument "check" it only fails if either would sleep.
sleep_timers() { pmset -g | grep -E '^ *(display)?sleep +[1-9]'; }

before=$(sleep_timers) || exit 0
[ "$1" != check ] || exit 1
pmset -a sleep 0 displaysleep 0 || exit
! sleep_timers >&2 || exit
echo "$before" | while read -r timer minutes _; do
	case $timer in sleep) what="the Mac's" ;; *) what="the display's" ;; esac
	echo "turned off $what sleep (pmset's $timer was $minutes minutes)"
done
