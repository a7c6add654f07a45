package mcpserver

import (
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tart-remote/pkg/api"
)

// errRootsNeeded ends a call with a question, after which the client, or the SDK
// for an older one, makes the call again with the answer.
var errRootsNeeded = errors.New("the client's roots are needed")

const rootsQuestion = "roots"

func askForRoots() *mcp.CallToolResult {
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsQuestion: &mcp.ListRootsParams{}}}
}

// folders are the client's roots, or else the working folder.
func (c *call) folders() ([]string, error) {
	answer, answered := c.request.Params.InputResponses[rootsQuestion].(*mcp.ListRootsResult)
	if can := c.request.ClientCapabilities(); !answered && can != nil && can.RootsV2 != nil {
		return nil, errRootsNeeded
	}
	var folders []string
	if answered {
		for _, root := range answer.Roots {
			if address, err := url.Parse(root.URI); err == nil && address.Scheme == "file" && filepath.IsAbs(address.Path) {
				folders = append(folders, address.Path)
			}
		}
	}
	switch {
	case len(folders) > 0:
		return folders, nil
	case c.options.Folder == "/": // where desktop apps start their servers
		return nil, api.Errorf(api.Failed, "this server has no working folder: it was started in /, and the client names no roots").
			WithFix("ask the user to start the server in the project's folder")
	}
	return []string{c.options.Folder}, nil
}

// locate finds the folder that holds a local path, and the path within it.
func (c *call) locate(local string) (folder, within string, err error) {
	folders, err := c.folders()
	if err != nil {
		return "", "", err
	}
	for _, folder := range folders {
		if within, ok := inside(folder, local); ok {
			return folder, within, nil
		}
	}
	return "", "", api.Errorf(api.Usage, "%.200q is not a path inside %s", local, strings.Join(folders, " or ")).
		WithFix("give a path relative to %s", folders[0])
}

// inside leaves a path's ending alone, as "/" and "/." matter to a copy.
func inside(folder, path string) (string, bool) {
	if rest, ok := strings.CutPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/"); ok && filepath.IsAbs(path) {
		if path = strings.TrimSuffix(rest, "/"); path == "" {
			path = "."
		}
	}
	return path, filepath.IsLocal(path) && path != "~" && !strings.HasPrefix(path, "~/")
}
