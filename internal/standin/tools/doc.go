// Package tools models the macOS programs that tart-remote runs, one file to a program or family.
// Each follows the real tool's source, or what its users report, and refuses what it does not model.
package tools
