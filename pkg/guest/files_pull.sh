#!/bin/sh
# Writes the archive of $1.
set -eu
cd
fail() { printf '%s\n' "$1" >&2; exit 1; }

# Without this, macOS's tar adds a ._ file for each file with extended attributes.
export COPYFILE_DISABLE=1
code=0
if [ -d "$1" ]; then
	cd "$1"
	tar -cf - . || code=$?
elif [ -f "$1" ]; then
	cd "${1%/*}/"
	tar -chf - "./${1##*/}" || code=$?
elif [ -e "$1" ]; then
	fail 'it is neither a file nor a folder'
else
	fail 'no such file or folder'
fi
# To GNU tar, 1 means only that a file changed meanwhile, as a log does.
if [ $code = 1 ] && tar --version 2>&1 | grep -q 'GNU tar'; then exit 0; fi
exit $code
