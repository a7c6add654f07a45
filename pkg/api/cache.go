package api

import (
	"context"
	"regexp"
	"strings"
)

// Cache is the host's IDE cache, which every macOS guest sees read-only. An
// empty dir means DefaultCacheDir.
type Cache interface {
	SetUpCache(ctx context.Context, dir string, ide IDE) error
	CacheStatus(ctx context.Context, dir string) (CacheStatus, error)
}

// CacheShare is the name under which a guest sees the cache.
const CacheShare = "tartcache"

// IDE selects a build. The zero value is the current free IntelliJ IDEA.
type IDE struct {
	// Code is JetBrains' product code, such as IIU.
	Code string
	// Version is a release, or LatestIDE. With none, any cached one will do.
	Version string
	// URL is a disk image to use instead of a listed release.
	URL string
	// Releases is the address of the release list; empty means DefaultIDEReleases.
	Releases string
}

// The defaults of IDE, and the version that always asks the release list.
const (
	DefaultIDECode     = "IIU"
	DefaultIDEReleases = "https://data.services.jetbrains.com/products/releases"
	LatestIDE          = "latest"
)

const ideForm = `^([A-Za-z0-9]{1,20})(?:\s*:\s*([A-Za-z0-9][A-Za-z0-9._-]{0,39}))?$`

// ParseIDE reads "CODE" or "CODE:VERSION", in any letter case.
func ParseIDE(text string) (IDE, error) {
	parts := regexp.MustCompile(ideForm).FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return IDE{}, Errorf(Usage, "%.80q is not a JetBrains product code with an optional version, such as IIU or IIU:2025.3", text)
	}
	return IDE{Code: strings.ToUpper(parts[1]), Version: strings.ToLower(parts[2])}, nil
}

// CacheStatus describes the cache.
type CacheStatus struct {
	Dir       string `json:"cache_dir"`
	Exists    bool   `json:"exists"`
	SizeBytes int64  `json:"size_bytes"`
	// IDEs are the cached apps' paths, the default one first.
	IDEs []string `json:"ides"`
}
