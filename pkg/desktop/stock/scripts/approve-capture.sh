#!/bin/sh
# Gives each client from $3 on a far-off record in replayd's file $1, in the form $2.
file=$1 form=$2 far='3024-01-01 00:00:00 +0000'
shift 2
uid=$(id -u)
mkdir -p "${file%/*}" || exit
restart() {
	pkill -KILL -x -u "$uid" replayd
	launchctl kickstart "gui/$uid/com.apple.replayd" >/dev/null 2>&1 # else launchd starts it on demand
}
trap restart EXIT
trap 'exit 1' HUP PIPE TERM
pkill -STOP -x -u "$uid" replayd
for client in "$@"; do
	if [ "$form" = date ]; then
		defaults write "$file" "$client" -date "$far"
	else
		defaults write "$file" "$client" -dict \
			kScreenCaptureApprovalLastAlerted -date "$far" \
			kScreenCaptureApprovalLastUsed -date "$far" \
			kScreenCapturePrivacyHintDate -date "$far"
	fi || exit
	defaults read "$file" "$client" | grep -q 3024-01-01 || {
		echo "the record did not stay in $file" >&2
		exit 1
	}
done
