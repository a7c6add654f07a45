// Package jxa is osascript.
package jxa
