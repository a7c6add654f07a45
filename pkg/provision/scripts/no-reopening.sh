#!/bin/sh
# Base images are saved with Terminal open, and loginwindow reopens the apps on
# this list (so spelt) whatever the preferences say. It rewrites the list as apps
# start, so the list is emptied and locked. Once it is, Terminal is left alone.
list="$HOME/Library/Group Containers/group.com.apple.loginwindow.persistent-apps/persistantApps"
[ -e "$list" ] && [ ! -w "$list" ] && exit

pkill -x -u "$(id -u)" Terminal
defaults -currentHost write com.apple.loginwindow TALAppsToRelaunchAtLogin -array # where older releases keep it
mkdir -p "${list%/*}" &&
	echo '<plist version="1.0"><dict><key>PersistentApps</key><array/></dict></plist>' >"$list" &&
	chflags uchg "$list"
