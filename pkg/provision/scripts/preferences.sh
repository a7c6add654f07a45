#!/bin/sh
# Turns off what changes typed text, or hides the windows of a test, and prints
# what it changed.
code=0

# turn_off NAME TYPE DOMAIN KEY [OPTION] gives a preference the value that reads as 0.
turn_off() {
	name=$1 type=$2 domain=$3 key=$4 value=0
	shift 4
	before=$(defaults "$@" read "$domain" "$key" 2>/dev/null)
	[ "$before" = 0 ] && return
	[ "$type" = -bool ] && value=false
	defaults "$@" write "$domain" "$key" "$type" "$value"
	if [ "$(defaults "$@" read "$domain" "$key")" = 0 ]; then
		echo "turned off $name (the preference $domain $key was ${before:-not set})"
	else
		echo "cannot turn $key off" >&2
		code=1
	fi
}

turn_off 'automatic capitals' -bool -g NSAutomaticCapitalizationEnabled
turn_off 'autocorrect' -bool -g NSAutomaticSpellingCorrectionEnabled
turn_off 'predictive text' -bool -g NSAutomaticInlinePredictionEnabled
turn_off 'text completion' -bool -g NSAutomaticTextCompletionEnabled
turn_off 'smart quotes' -bool -g NSAutomaticQuoteSubstitutionEnabled
turn_off 'smart dashes' -bool -g NSAutomaticDashSubstitutionEnabled
turn_off 'the full stop for a double space' -bool -g NSAutomaticPeriodSubstitutionEnabled
turn_off 'autocorrect in web pages' -bool -g WebAutomaticSpellingCorrectionEnabled
turn_off 'hiding windows at a click on the wallpaper' -bool com.apple.WindowManager EnableStandardClickToShowDesktop
turn_off 'the screen saver' -int com.apple.screensaver idleTime -currentHost
exit "$code"
