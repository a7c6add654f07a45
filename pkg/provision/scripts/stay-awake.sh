#!/bin/sh
# Keeps the guest and its display from sleeping. It runs as root.
sleepy() { pmset -g | grep -E '^ *(display)?sleep +[1-9]'; }

sleepy >/dev/null || exit 0
pmset -a sleep 0 displaysleep 0 || exit
! sleepy >&2
