package pages

import (
	"bytes"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

const (
	manifestName = "tart-remote-report.json"
	// A page of ours has both tags near its start. A trace has only the first.
	generatorTag = `<meta name="generator" content="tart-remote">`
	reportTitle  = "<title>Test report"
)

// reportFolder is the absolute path of a report.
type reportFolder string

func (f reportFolder) page() string     { return filepath.Join(string(f), "index.html") }
func (f reportFolder) files() string    { return filepath.Join(string(f), "files") }
func (f reportFolder) manifest() string { return filepath.Join(f.files(), manifestName) }

// manifest marks a files folder as a report's.
type manifest struct {
	// Ended is false until the run has listed its Files. Until then, all files count as its own.
	Ended bool `json:"ended"`
	// Files are sorted links, since JSON cannot hold every file name.
	Files []template.URL `json:"files,omitempty"`
}

// PrepareReport makes dir ready for a run, and returns the absolute path of the folder for its
// evidence. It replaces an earlier report, and nothing else, by a page that says that the run has not ended.
func PrepareReport(dir string) (filesDir string, err error) {
	absolute, err := filepath.Abs(dir)
	folder := reportFolder(absolute)
	if err == nil {
		err = folder.prepare()
	}
	if err != nil {
		return "", api.Errorf(api.Usage, "cannot write a report to %s: %w", dir, err)
	}
	return folder.files(), nil
}

// WriteReport writes the page of a run to a folder that PrepareReport has prepared, and returns its absolute path.
func WriteReport(dir string, run results.Run) (page string, err error) {
	absolute, err := filepath.Abs(dir)
	folder := reportFolder(absolute)
	if err == nil {
		err = errors.Join(folder.writePage("report", folder.reportView(run)), folder.recordFiles())
	}
	if err != nil {
		return "", api.Errorf(api.Failed, "cannot write the report to %s: %w", dir, err)
	}
	return folder.page(), nil
}

func (f reportFolder) prepare() error {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return err
	}
	if err := f.checkPageIsOurs(); err != nil {
		return err
	}
	earlier, err := f.earlierFiles()
	if err != nil {
		return err
	}
	pending := reportView{Head: head{Title: "Test report: not ended", Sources: reportSources}, Run: results.Run{Began: time.Now()}}
	if err := f.writePage("report-pending", pending); err != nil {
		return err
	}
	for _, path := range earlier {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(f.files(), 0o777); err != nil {
		return err
	}
	return f.writeManifest(manifest{})
}

func notOurs(path string) error {
	return api.Errorf(api.Usage, "%s is not part of an earlier report, and would be lost", path).
		WithFix("move it away, or give --report a folder of its own")
}

func (f reportFolder) checkPageIsOurs() error {
	info, err := os.Lstat(f.page())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return notOurs(f.page())
	}
	file, err := os.Open(f.page())
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1024))
	if err == nil && (!bytes.Contains(start, []byte(generatorTag)) || !bytes.Contains(start, []byte(reportTitle))) {
		return notOurs(f.page())
	}
	return err
}

// earlierFiles is what the files folder holds. It is an error if any of that is not an earlier report's.
func (f reportFolder) earlierFiles() (map[template.URL]string, error) {
	info, err := os.Lstat(f.files())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return map[template.URL]string{}, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, notOurs(f.files())
	}
	found, err := f.listFiles()
	if err != nil || len(found) == 0 {
		return found, err
	}
	var earlier manifest
	if data, err := os.ReadFile(f.manifest()); err != nil || json.Unmarshal(data, &earlier) != nil {
		return nil, notOurs(f.files())
	}
	for link, path := range found {
		if _, listed := slices.BinarySearch(earlier.Files, link); earlier.Ended && !listed {
			return nil, notOurs(path)
		}
	}
	return found, nil
}

// listFiles maps links to paths. It leaves out the manifest, and what the Finder adds to a folder that it shows.
func (f reportFolder) listFiles() (map[template.URL]string, error) {
	found := map[template.URL]string{}
	return found, filepath.WalkDir(f.files(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != f.files() && path != f.manifest() && entry.Name() != ".DS_Store" {
			found[f.link(path)] = path
		}
		return err
	})
}

func (f reportFolder) recordFiles() error {
	found, err := f.listFiles()
	if err != nil {
		return err
	}
	return f.writeManifest(manifest{Ended: true, Files: slices.Sorted(maps.Keys(found))})
}

func (f reportFolder) writeManifest(m manifest) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return renameio.WriteFile(f.manifest(), data, 0o666)
}

func (f reportFolder) writePage(name string, view reportView) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, view); err != nil {
		return err
	}
	return renameio.WriteFile(f.page(), page.Bytes(), 0o666)
}
