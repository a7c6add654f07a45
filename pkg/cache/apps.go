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

// App is an IDE that has been unpacked.
type App struct {
	// Path is the bundle's, and Relative the same from the cache's top, if it is in one.
	Path, Relative string
	// Build is unique in the cache, and is safe in a file name.
	Build string

	code, version string
}

func (a App) isIntelliJ() bool { return strings.HasPrefix(filepath.Base(a.Path), "IntelliJ") }

// Find looks for an IDE in the cache alone, by the rule of Pick.
func (c *Cache) Find(ide api.IDE) (App, bool, error) {
	apps, unreadable := c.apps()
	app, found, err := Pick(apps, ide)
	return app, found, cmp.Or(err, unreadable)
}

// Pick takes the newest of the apps that match. The zero IDE matches any IntelliJ IDEA.
func Pick(apps []App, ide api.IDE) (App, bool, error) {
	ide, err := normalize(ide)
	if err != nil {
		return App{}, false, err
	}
	for _, app := range sorted(apps) {
		if app.matches(ide) {
			return app, true, nil
		}
	}
	return App{}, false, nil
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
	var apps []App
	for _, path := range paths {
		apps = append(apps, c.describe(path))
	}
	return sorted(apps), nil
}

// sorted puts IntelliJ IDEA before other products, and newer before older.
func sorted(apps []App) []App {
	var intelliJ, others []App
	for _, app := range apps {
		if app.isIntelliJ() {
			intelliJ = append(intelliJ, app)
		} else {
			others = append(others, app)
		}
	}
	slices.SortStableFunc(intelliJ, newestFirst)
	slices.SortStableFunc(others, newestFirst)
	return append(intelliJ, others...)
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
	productInfo, _ := os.ReadFile(filepath.Join(path, ProductInfoPath))
	app := Describe(path, productInfo)
	if filepath.Dir(path) == c.ideDir() {
		info := parseProductInfo(productInfo)
		app.code, app.version = "I"+info.Code, info.Version
		app.Build = "tart-skills-" + filepath.Base(info.Version)
	}
	app.Relative, _ = filepath.Rel(c.dir, path)
	return app
}

// Describe identifies an app that is in the Folder of its Build. productInfo is what its
// ProductInfoPath holds.
func Describe(path string, productInfo []byte) App {
	app := App{Path: path, Build: filepath.Base(filepath.Dir(path)), version: parseProductInfo(productInfo).Version}
	if !strings.HasPrefix(app.Build, urlPrefix) {
		app.code, app.version, _ = strings.Cut(app.Build, "-")
	}
	return app
}

func parseProductInfo(data []byte) (info ProductInfo) {
	_ = json.Unmarshal(data, &info) // an app of unknown version sorts last
	return info
}

func newestFirst(a, b App) int {
	return slices.CompareFunc(strings.Split(b.version, "."), strings.Split(a.version, "."), func(x, y string) int {
		m, _ := strconv.Atoi(x)
		n, _ := strconv.Atoi(y)
		return cmp.Compare(m, n)
	})
}
