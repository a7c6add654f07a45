package suite

import (
	"os"
	"path/filepath"
	"strings"

	"tart-remote/pkg/api"
)

// Extension ends the name of a test that is found in a folder.
const Extension = ".steps"

// Find lists the tests that paths stand for, each once and in order. The set-up,
// which may be empty, is not among them.
func Find(paths []string, setup string) (tests []string, err error) {
	seen := map[string]bool{}
	if setup != "" {
		seen[realPath(setup)] = true
	}
	for _, path := range paths {
		files, err := filesIn(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if resolved := realPath(file); !seen[resolved] {
				seen[resolved], tests = true, append(tests, file)
			}
		}
	}
	if len(tests) == 0 {
		return nil, api.Errorf(api.Usage, "no test found: the only script, %s, is the set-up", setup)
	}
	return tests, nil
}

// filesIn refuses a folder without tests even beside others, as it was probably mistyped or has moved.
func filesIn(path string) ([]string, error) {
	if strings.HasPrefix(path, "~/") {
		path = realPath(path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, api.Errorf(api.Usage, "cannot find the tests: %w", err)
	}
	if !info.IsDir() {
		return []string{filepath.Clean(path)}, nil
	}
	files, err := walk(path, map[string]bool{})
	if err != nil {
		return nil, api.Errorf(api.Usage, "cannot list the tests: %w", err)
	}
	if len(files) == 0 {
		return nil, api.Errorf(api.Usage, "no test found in %s", path).
			WithFix("a test's name ends in %s, and does not start with _", Extension)
	}
	return files, nil
}

// walk follows links to folders, unlike filepath.WalkDir, so that no test is silently left out.
func walk(dir string, visited map[string]bool) (files []string, err error) {
	resolved := realPath(dir)
	if visited[resolved] {
		return nil, nil
	}
	visited[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.IndexAny(entry.Name(), "_.") == 0 {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			below, err := walk(path, visited)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		} else if strings.EqualFold(filepath.Ext(path), Extension) { // a broken link fails when it is read
			files = append(files, path)
		}
	}
	return files, nil
}

// realPath is the same for all names of a file.
func realPath(path string) string {
	path, _ = api.LocalPath(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
