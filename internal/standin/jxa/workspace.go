package jxa

import (
	"net/url"
	"os"
	"path"
	"path/filepath"

	"howett.net/plist"
)

func init() {
	export(appKit, map[string]any{"NSWorkspace": nsWorkspace{}})
	export(foundation, map[string]any{"NSBundle": nsBundle{}})
}

type nsWorkspace struct{}

func (w nsWorkspace) SharedWorkspace() nsWorkspace { return w }

// URLForApplicationWithBundleIdentifier knows the apps in /Applications.
func (nsWorkspace) URLForApplicationWithBundleIdentifier(id nsString) any {
	for _, folder := range must(filepath.Glob("/Applications/*.app")) {
		if readBundle(folder).info["CFBundleIdentifier"] == string(id) {
			return folderURL(folder)
		}
	}
	return nil
}

// folderURL is an NSURL.
type folderURL string

func (u folderURL) AbsoluteString() nsString {
	return nsString((&url.URL{Scheme: "file", Path: string(u) + "/"}).String())
}

type nsBundle struct {
	folder string
	info   map[string]any
}

func readBundle(folder string) nsBundle {
	bundle := nsBundle{folder: folder}
	if data, err := os.ReadFile(path.Join(folder, "Contents/Info.plist")); err == nil {
		must(plist.Unmarshal(data, &bundle.info))
	}
	return bundle
}

func (nsBundle) BundleWithURL(u folderURL) nsBundle { return readBundle(string(u)) }

func (b nsBundle) ExecutablePath() any {
	if name, ok := b.info["CFBundleExecutable"].(string); ok {
		return nsString(path.Join(b.folder, "Contents/MacOS", name))
	}
	return nil
}
