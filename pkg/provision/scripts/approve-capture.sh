#!/bin/sh
# Gives the client $2 a far-off record in replayd's file $1, in the form $3.
far='3024-01-01 00:00:00 +0000'
uid=$(id -u)
mkdir -p "${1%/*}" || exit
restart() {
	pkill -KILL -x -u "$uid" replayd
	launchctl kickstart "gui/$uid/com.apple.replayd" >/dev/null 2>&1 # else launchd starts it on demand
}
trap restart EXIT
trap 'exit 1' HUP PIPE TERM
pkill -STOP -x -u "$uid" replayd
if [ "$3" = date ]; then
	defaults write "$1" "$2" -date "$far"
else
	defaults write "$1" "$2" -dict \
		kScreenCaptureApprovalLastAlerted -date "$far" \
		kScreenCaptureApprovalLastUsed -date "$far" \
		kScreenCapturePrivacyHintDate -date "$far"
fi || exit
defaults read "$1" "$2" | grep -q 3024-01-01 || {
	echo "the record did not stay in $1" >&2
	exit 1
}
