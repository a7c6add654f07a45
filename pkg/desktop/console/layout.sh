#!/bin/sh
# Prints each keyboard layout that a setting names, and "caps-lock" if that key's light is on.
# A setting that is missing prints nothing.
exec 2>/dev/null
DISPLAY=${DISPLAY:-:0} setxkbmap -query | sed -nE 's/^(layout|variant): +//p'
gsettings get org.gnome.desktop.input-sources sources | tr '(' '\n' | sed -n "s/^'[a-z]*', '\([^']*\)'.*/\1/p"
cat /etc/default/keyboard /etc/vconsole.conf "$HOME/.config/kxkbrc" |
	sed -nE 's/^(XKBLAYOUT|XKBVARIANT|KEYMAP|LayoutList|VariantList)=//p' | tr -d "\"'"
if grep -qv '^0$' /sys/class/leds/*::capslock/brightness; then echo caps-lock; fi
