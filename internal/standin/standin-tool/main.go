//go:build linux

// Command standin-tool is every program of the stand-in Mac: the first process of the host and of
// each guest, and each modelled tool.
package main

import (
	"os"
	"path"

	_ "tart-remote/internal/standin/jxa"
	"tart-remote/internal/standin/launchd"
	"tart-remote/internal/standin/tool"
	_ "tart-remote/internal/standin/tools"
)

func main() {
	switch {
	case path.Base(os.Args[0]) != "standin-tool":
		os.Exit(tool.Main())
	case len(os.Args) == 3 && os.Args[1] == "guest":
		os.Exit(tool.Report(launchd.Guest(os.Args[2])))
	case len(os.Args) == 2 && os.Args[1] == "host":
		os.Exit(tool.Report(launchd.Host()))
	}
	os.Exit(tool.Report(tool.Exit(2, "standin-tool is started by tests, in namespaces of its own")))
}
