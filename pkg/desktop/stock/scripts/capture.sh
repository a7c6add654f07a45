#!/bin/sh
# Prints a line from inspect.js, which is $1, and then a PNG of the screen.
dir=$(mktemp -d /tmp/tart-remote-capture.XXXXXX) || exit
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' HUP PIPE TERM
screencapture -x -m -t png "$dir/screen.png" >&2 &
osascript -l JavaScript -e "$1" || exit
wait $! && cat "$dir/screen.png"
