#!/bin/sh
# Opens $2, whose kind is $1: a url, a path, or a name, which may be an app's, a
# file's or a bundle ID.
if [ "$1" = name ]; then
	refusal=$(open -a "$2" 2>&1) && exit
fi
case $2 in /*) file=$2 ;; *) file=$HOME/$2 ;; esac
[ -e "$file" ] && exec open "$file"
case $1 in
url) exec open "$2" ;;
path) echo "the guest has no file $file" >&2 ;;
name) open -b "$2" 2>/dev/null && exit || echo "$refusal" >&2 ;;
esac
exit 1
