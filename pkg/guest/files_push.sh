#!/bin/sh
# Unpacks stdin to $1, or to $1/$2 if $1 is a folder. $3 is eight random letters,
# and $4 is the time of the top entry, for touch. See restage in files.go.
set -eu
cd
fail() { printf '%s\n' "$1" >&2; exit 1; }
folder() { [ -d "$1" ] && [ ! -L "$1" ]; }
present() { [ -e "$1" ] || [ -L "$1" ]; }
refuse() { fail "${1#./}: $2; nothing was changed"; }

# check fails if merge would.
check() {
	[ -x "$2/" ] || refuse "$2" 'the folder cannot be entered'
	for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
		present "$entry" || continue
		old=$2/${entry##*/}
		if folder "$entry" && folder "$old"; then
			check "$entry" "$old"
			continue
		fi
		[ -w "$2/" ] || refuse "$2" 'the folder is read-only'
		present "$old" || continue
		if folder "$old"; then refuse "$old" 'a file cannot replace a folder'; fi
		if folder "$entry" && [ -L "$old" ]; then refuse "$old" 'a folder cannot replace a link'; fi
		if folder "$entry"; then refuse "$old" 'a folder cannot replace a file'; fi
		# shellcheck disable=SC3065,SC3067 # dash and bash have -k and -O
		if [ -k "$2" ] && [ ! -O "$2" ] && [ ! -O / ] && [ -z "$(find "$old" -prune -user "$(id -u)")" ]; then
			refuse "$old" 'it belongs to another user'
		fi
	done
}

# merge moves all that the folder $1 holds into the folder $2, and gives that the time of $1,
# which a file for each depth, $3, keeps meanwhile. Only a folder's owner can set its time.
merge() {
	touch -r "$1" "$stage/time$3"
	for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
		if folder "$entry" && folder "$2/${entry##*/}"; then merge "$entry" "$2/${entry##*/}" $(($3 + 1)); fi
	done
	# shellcheck disable=SC2016 # the inner shell expands them
	find "$1" -mindepth 1 -maxdepth 1 -exec /bin/sh -c 'exec mv -f "$@" "$0"' "$2/" {} +
	rmdir "$1"
	touch -r "$stage/time$3" "$2" 2>/dev/null || :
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
# Only GNU tar reads TAR_OPTIONS. It would complain of each time that is ahead of its clock.
# Only bsdtar reads TAR_READER_OPTIONS. On macOS it would take a ._ file for the next entry's attributes.
(cd "$stage" && TAR_OPTIONS=--warning=no-timestamp TAR_READER_OPTIONS='tar:!mac-ext' COPYFILE_DISABLE=1 tar -xpof -)
{ [ -f "$stage/count" ] && read -r count <"$stage/count"; } || fail 'the archive ended early'
# Only the first line of each path has the two slashes.
if [ "$count" != 1 ] && [ "$(cd "$stage" && find .//copy | LC_ALL=C grep -ac //)" != "$count" ]; then
	twin=$(cat "$stage/twin")
	refuse "${twin:-$2}" 'two names differ only in case or in how an accent is encoded, and this disk takes them for one'
fi

if [ -d "$to/" ]; then
	folder "$stage/copy" || fail 'a file cannot replace a folder'
	check "$stage/copy" "$to"
	# A folder that was there keeps its mode, as with scp.
	if [ -s "$stage/read-only" ]; then
		# shellcheck disable=SC2016 # the inner shell expands them
		xargs -0 /bin/sh -c 'for name; do [ -d "$0/$name" ] || printf "%s\0" "$name"; done' "$to/" <"$stage/read-only" >"$stage/new"
		mv -f "$stage/new" "$stage/read-only"
	fi
	merge "$stage/copy" "$to" 0
else
	if folder "$stage/copy" && present "$to"; then fail 'a folder cannot replace a file'; fi
	mkdir -p "${to%/*}/"
	mv -f "$stage/copy" "$to"
fi
if [ -s "$stage/read-only" ]; then (cd "$to" && xargs -0 chmod u-w) <"$stage/read-only"; fi
if [ "$near" = "$to" ]; then # removing the staging folder changes its time
	rm -rf "$stage"
	TZ=UTC0 touch -mt "$4" "$to/" 2>/dev/null || :
fi
