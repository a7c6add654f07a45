package api

import (
	"context"
	"io"
)

// Files copies files and folders to and from a guest. They travel as a tar
// stream with one top entry, which pkg/files writes and reads. A path in the
// guest may be absolute, relative to its home folder, or start with ~/.
type Files interface {
	// Push puts the archive's top entry at path, or inside it if path is a
	// folder, as scp -r does.
	Push(ctx context.Context, path string, archive io.Reader) error
	// Pull writes the archive of path.
	Pull(ctx context.Context, path string, archive io.Writer) error
}
