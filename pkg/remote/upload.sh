#!/bin/sh
# Saves $2 gzipped bytes of stdin as the program ~/$1, whose SHA-256 is $3.
# It is renamed into place, because macOS kills a program that was overwritten.
umask 077
program=$HOME/$1
mkdir -p "${program%/*}"
part=$(mktemp "$program.XXXXXX")
trap 'rm -f "$part"' EXIT
trap 'exit 1' HUP PIPE TERM
head -c "$2" | gzip -dc >"$part"
sum=$({ sha256sum 2>/dev/null || shasum -a 256; } <"$part")
if [ "${sum%% *}" != "$3" ]; then
	echo 'the copy has the wrong checksum' >&2
	exit 1
fi
chmod 700 "$part"
mv -f "$part" "$program"
