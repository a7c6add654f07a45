#!/bin/sh
# Records into the new folder $1, until the terminal gets a byte or is hung up.
# The file "seconds" appears there once screencapture has ended.
mkdir -m 700 "$1" 2>/dev/null || exit 17
trap '' HUP
trap : INT # a handler, because screencapture would inherit an ignored signal
began=$(date +%s)
echo recording
screencapture -x -v "$1/screen.mov"
echo $(($(date +%s) - began)) >"$1/seconds"
