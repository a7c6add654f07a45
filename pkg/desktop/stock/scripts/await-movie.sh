#!/bin/sh
# Waits until no screencapture writes to the folder $1, and prints how many
# seconds it recorded, if that is known.
[ -d "$1" ] || exit 2
recorder="^[^ ]*screencapture .*$1/"
pkill -INT -f "$recorder"
while pgrep -f "$recorder" >/dev/null; do sleep 0.2; done
[ -s "$1/seconds" ] || sleep 1
cat "$1/seconds" 2>/dev/null || :
