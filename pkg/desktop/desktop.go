// Package desktop turns a guest's drivers into its screen, pointer, keys,
// elements and video. It picks the best driver that works, checks input whole
// before any is sent, and keeps callers from interleaving.
package desktop
