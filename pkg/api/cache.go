package api

import "context"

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
	Code    string
	Version string
	// URL is a disk image to use instead of a listed release.
	URL string
}

// CacheStatus describes the cache.
type CacheStatus struct {
	Dir       string `json:"cache_dir"`
	Exists    bool   `json:"exists"`
	SizeBytes int64  `json:"size_bytes"`
	// IDEs are the cached apps' paths, the default one first.
	IDEs []string `json:"ides"`
}
