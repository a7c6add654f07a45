package webview_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"tart-remote/internal/testkit"
)

func TestThePagesScriptsHaveTheirDeclaredTypes(t *testing.T) {
	folder := testkit.InstallNodePackages(t, "internal/webview/testdata/typecheck")
	testkit.Run(t, exec.Command(filepath.Join(folder, "node_modules/.bin/tsc"), "--project", folder)).OK(t)
}
