package builds

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
)

// Build is a program's bytes, on their way to another machine.
type Build struct {
	Data   []byte
	SHA256 string
}

// Of is the build that consists of data.
func Of(data []byte) Build {
	sum := sha256.Sum256(data)
	return Build{Data: data, SHA256: hex.EncodeToString(sum[:])}
}

// Read reads the build that Find finds.
func Read(ctx context.Context, platform api.Platform) (Build, error) {
	path, err := Find(ctx, platform)
	if err != nil {
		return Build{}, err
	}
	data, err := os.ReadFile(path)
	return Of(data), err
}

// StoredName is the build's path in a folder that stores many, each under its hash.
func (b Build) StoredName() string { return b.SHA256[:16] + "/tart-remote" }

// Compressed is the build in gzip's format, which is under half the size.
func (b Build) Compressed() []byte {
	// With a valid level, and into memory, none of these calls can fail.
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = zip.Write(b.Data)
	_ = zip.Close()
	return packed.Bytes()
}

// Save puts the build at path, unless it is there. It renames a new file into
// place, because macOS kills a program that was overwritten.
func (b Build) Save(path string) (changed bool, err error) {
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, b.Data) {
		return false, os.Chmod(path, 0o755)
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return false, err
	}
	return true, renameio.WriteFile(path, b.Data, 0o755, renameio.WithTempDir(folder), renameio.WithStaticPermissions(0o755))
}
