#!/bin/sh
# Runs the SQL in $1 on the system's TCC database or, given a user's ID and home
# folder, on that user's. It runs as root.
db='/Library/Application Support/com.apple.TCC/TCC.db'
if [ $# -gt 1 ]; then
	# macOS 27 keeps it in a container with a random name; the user's tccd has it open.
	open=$(lsof -a -u "$2" -c tccd -Fn 2>/dev/null | sed -n 's|^n\(/.*/com\.apple\.TCC/TCC\.db\)$|\1|p' | grep -v -x -F "$db" | head -n 1)
	db=${open:-$3$db}
fi
# sqlite3 would make an empty one.
[ -f "$db" ] || {
	echo "there is no database at $db" >&2
	exit 1
}
exec sqlite3 -cmd '.timeout 10000' "$db" "$1"
