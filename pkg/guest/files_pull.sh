#!/bin/sh
# Writes the archive of $1. Its format has times in nanoseconds, for files_changes.go.
set -eu
cd
fail() { printf '%s\n' "$1" >&2; exit 1; }

# Without this, macOS's tar adds a ._ file for each file with extended attributes.
export COPYFILE_DISABLE=1
# Only GNU tar reads this. Whether a change has spoilt a file is checked afterwards.
export TAR_OPTIONS=--warning=no-file-changed
# Its messages are read below, so they must be in English.
export LANGUAGE=C
if [ -d "$1" ]; then
	cd "$1"
	set -- .
elif [ -f "$1" ]; then
	# tar would send a file of /proc as empty. The second test spares a log that has just begun.
	if [ ! -s "$1" ] && [ "$(head -c 1 "$1" | wc -c)" -gt 0 ] && [ ! -s "$1" ]; then
		fail 'it has no size, as the files of /proc have none; read it with cat'
	fi
	cd "${1%/*}/"
	set -- -h "./${1##*/}"
elif [ -e "$1" ]; then
	fail 'it is neither a file nor a folder'
else
	fail 'no such file or folder'
fi
code=0
{ said=$(tar --format=pax -cf - "$@" 2>&1 >&3) || code=$?; } 3>&1
case $said in *'File removed before we read it'* | *'File shrank by'*)
	fail "a file changed while it was being copied: $said"
	;;
esac
printf %s "$said" >&2
# To GNU tar, 1 means only that a file changed meanwhile, as a log does.
if [ $code = 1 ] && tar --version 2>&1 | grep -q 'GNU tar'; then exit 0; fi
exit $code
