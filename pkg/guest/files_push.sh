#!/bin/sh
# Unpacks stdin to $1, or to $1/$2 if $1 is a folder. $3 is eight random letters.
# See restage in files.go.
set -eu
cd
fail() { printf '%s\n' "$1" >&2; exit 1; }
folder() { [ -d "$1" ] && [ ! -L "$1" ]; }

# merge moves all that the folder $1 holds into the folder $2.
merge() {
	for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
		if folder "$entry" && folder "$2/${entry##*/}"; then merge "$entry" "$2/${entry##*/}"; fi
	done
	# shellcheck disable=SC2016 # the inner shell expands them
	find "$1" -mindepth 1 -maxdepth 1 -exec /bin/sh -c 'exec mv -f "$@" "$0"' "$2/" {} +
	rmdir "$1"
}

# A power cut or a snapshot can keep a staging folder, so each push leaves a note of
# its own, named after its process, and clears away those of the dead.
notes=.cache/tart-remote
for note in "$notes"/push-*; do
	[ -f "$note" ] || continue
	if [ "${note##*-}" != $$ ] && kill -0 "${note##*-}"; then continue; fi
	stale=$(cat "$note") || continue
	case $stale in */.tart-remote-????????) rm -rf "$stale" || : ;; esac
	rm -f "$note" || :
done 2>/dev/null

to=$1
case $to in */) to=$to$2 ;; *) if [ -d "$to" ]; then to=$to/$2; fi ;; esac
to=${to%/.}
if [ -L "$to" ] && [ -e "$to" ]; then to=$(readlink -f "$to"); fi
if [ -e "$to" ] && [ ! -d "$to" ] && [ ! -f "$to" ]; then fail 'it is neither a file nor a folder'; fi

# The staging folder is on the destination's disk, so that moving is renaming.
near=$to
until [ -d "$near/" ]; do near=${near%/*}; done
stage=$near/.tart-remote-$3 note=$notes/push-$$
trap 'rm -rf "$stage" "$note" 2>/dev/null || :' EXIT
trap 'exit 1' HUP INT PIPE TERM
{ { [ -d $notes ] || mkdir -p $notes; } && printf %s "$stage" >"$note"; } 2>/dev/null || :
mkdir -m 700 "$stage"
(cd "$stage" && COPYFILE_DISABLE=1 tar -xpmof -)
[ -f "$stage/whole" ] || fail 'the archive ended early'

if [ -d "$to/" ]; then
	folder "$stage/copy" || fail 'a file cannot replace a folder'
	merge "$stage/copy" "$to"
else
	if folder "$stage/copy" && [ -e "$to" ]; then fail 'a folder cannot replace a file'; fi
	mkdir -p "${to%/*}/"
	mv -f "$stage/copy" "$to"
fi
if [ -s "$stage/whole" ]; then (cd "$to" && xargs -0 chmod u-w) <"$stage/whole"; fi
