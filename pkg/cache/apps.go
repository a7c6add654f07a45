package cache

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
)

// ProductInfoPath is where an app bundle keeps its ProductInfo.
const ProductInfoPath = "Contents/Resources/product-info.json"

// ProductInfo is how a JetBrains IDE describes itself.
type ProductInfo struct {
	Version string `json:"version"`
	// Code is not the release list's: IU here is IIU there.
	Code   string `json:"productCode"`
	Vendor string `json:"productVendor"`
	// DataDirectory names the folder of the user's settings.
	DataDirectory string `json:"dataDirectoryName"`
	Launch        []struct {
		VMOptions string `json:"vmOptionsFilePath"`
	} `json:"launch"`
}

// App is a cached IDE.
type App struct {
	// Path is the bundle's on the host, and Relative the same from the cache's top.
	Path, Relative string
	// Build is unique in the cache, and is safe in a file name.
	Build string

	code, version string
}

func (a App) isIntelliJ() bool { return strings.HasPrefix(filepath.Base(a.Path), "IntelliJ") }

// Find looks for an IDE in the cache alone. Of several that match it takes the
// newest, and the zero IDE matches any IntelliJ IDEA.
func (c *Cache) Find(ide api.IDE) (App, bool, error) {
	ide, err := normalize(ide)
	if err != nil {
		return App{}, false, err
	}
	apps, err := c.apps()
	for _, app := range apps {
		if app.matches(ide) {
			return app, true, nil
		}
	}
	return App{}, false, err
}

func (a App) matches(ide api.IDE) bool {
	switch {
	case ide.URL != "":
		return a.Build == urlFolder(ide.URL)
	case ide.Code == "":
		return a.isIntelliJ()
	default:
		return a.code == ide.Code && (ide.Version == "" || ide.Version == a.version)
	}
}

// apps lists IntelliJ IDEA before other products, and newer before older.
func (c *Cache) apps() ([]App, error) {
	entries, err := os.ReadDir(c.ideDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, api.Errorf(api.Failed, "cannot read the cache: %w", err).WithFix("set TART_CACHE_DIR to a folder of your own")
	}
	paths := appsIn(c.ideDir())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && filepath.Ext(entry.Name()) != ".app" {
			paths = append(paths, appsIn(filepath.Join(c.ideDir(), entry.Name()))...)
		}
	}
	var intelliJ, others []App
	for _, path := range paths {
		if app := c.describe(path); app.isIntelliJ() {
			intelliJ = append(intelliJ, app)
		} else {
			others = append(others, app)
		}
	}
	slices.SortStableFunc(intelliJ, newestFirst)
	slices.SortStableFunc(others, newestFirst)
	return append(intelliJ, others...), nil
}

// appsIn lists a folder's app bundles. Glob would misread a [ in the folder's name.
func appsIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if entry.IsDir() && filepath.Ext(entry.Name()) == ".app" && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func (c *Cache) describe(path string) App {
	var info ProductInfo
	if data, err := os.ReadFile(filepath.Join(path, ProductInfoPath)); err == nil {
		_ = json.Unmarshal(data, &info) // an app of unknown version sorts last
	}
	relative, _ := filepath.Rel(c.dir, path)
	app := App{Path: path, Relative: relative, Build: filepath.Base(filepath.Dir(path)), version: info.Version}
	if filepath.Dir(path) == c.ideDir() {
		app.code = "I" + info.Code
		app.Build = "tart-skills-" + filepath.Base(info.Version)
	} else if !strings.HasPrefix(app.Build, urlPrefix) {
		app.code, app.version, _ = strings.Cut(app.Build, "-")
	}
	return app
}

func newestFirst(a, b App) int {
	return slices.CompareFunc(strings.Split(b.version, "."), strings.Split(a.version, "."), func(x, y string) int {
		m, _ := strconv.Atoi(x)
		n, _ := strconv.Atoi(y)
		return cmp.Compare(m, n)
	})
}
