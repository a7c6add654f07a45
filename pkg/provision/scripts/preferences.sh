#!/bin/sh
# Turns off what changes typed text, or hides the windows of a test.
code=0

# turn_off TYPE DOMAIN KEY [OPTION] gives a preference the value that reads as 0.
turn_off() {
	type=$1 domain=$2 key=$3 value=0
	shift 3
	[ "$(defaults "$@" read "$domain" "$key" 2>/dev/null)" = 0 ] && return
	[ "$type" = -bool ] && value=false
	defaults "$@" write "$domain" "$key" "$type" "$value"
	[ "$(defaults "$@" read "$domain" "$key")" = 0 ] && return
	echo "cannot turn $key off" >&2
	code=1
}

for feature in Capitalization SpellingCorrection InlinePrediction TextCompletion QuoteSubstitution DashSubstitution PeriodSubstitution; do
	turn_off -bool -g "NSAutomatic${feature}Enabled"
done
turn_off -bool -g WebAutomaticSpellingCorrectionEnabled
turn_off -bool com.apple.WindowManager EnableStandardClickToShowDesktop
turn_off -int com.apple.screensaver idleTime -currentHost
exit "$code"
