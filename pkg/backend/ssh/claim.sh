#!/bin/sh
# claim.sh write ID TEXT | renew ID | remove ID...
# Changes the claims on this machine, and prints each live one as "ID HOLDER".
# A claim is a file that holds "MINUTES HOLDER". It runs out once it has not been
# touched for that many minutes, unless they are 0.
claims=$HOME/.cache/tart-remote/claims
# Linux machines often share a home folder.
if [ "$(uname -s)" != Darwin ]; then
	read -r machine 2>/dev/null </etc/machine-id
	claims=$claims/${machine:-$(uname -n)}
fi

case $1 in
write) { mkdir -p "$claims" && printf '%s\n' "$3" >"$claims/.$2" && mv -f "$claims/.$2" "$claims/$2"; } || exit ;;
renew) touch -c "$claims/$2" ;;
remove)
	shift
	for id; do rm -f "$claims/$id" || exit; done
	;;
esac

for claim in "$claims"/*; do
	read -r minutes holder 2>/dev/null <"$claim" || continue
	if [ "$minutes" != 0 ] && [ -n "$(find "$claim" -mmin "+$minutes")" ]; then
		rm -f "$claim"
	else
		printf '%s %s\n' "${claim##*/}" "$holder"
	fi
done
exit 0
