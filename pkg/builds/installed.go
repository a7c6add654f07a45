package builds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"tart-remote/pkg/api"
)

// installed is the running program's package. Its files stay open from the start,
// because a supervisor, a link or an MCP server outlasts an upgrade or the removal
// of its folder, and must still start or send its own code.
type installed struct {
	mu sync.Mutex
	// executable is where the package is now.
	executable string
	files      map[api.Platform]*os.File
	err        error
	stateDir   string
}

var running = func() *installed {
	path, err := os.Executable()
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return &installed{err: err}
	}
	return openInstalled(path)
}()

func openInstalled(executable string) *installed {
	p := &installed{executable: executable, files: map[api.Platform]*os.File{}}
	p.openNew()
	return p
}

// SetStateDir says where Executable may restore the package.
func SetStateDir(dir string) {
	running.mu.Lock()
	defer running.mu.Unlock()
	running.stateDir = dir
}

// Executable is a file that holds the running program, past any symbolic link. If its
// package has been removed or replaced, it is first restored in the state folder.
func Executable() (string, error) { return running.locate() }

// pathOf is where a package whose executable is there has a platform's build.
func pathOf(executable string, platform api.Platform) string {
	if platform == Own() {
		return executable
	}
	return filepath.Join(filepath.Dir(executable), Name(platform))
}

// openNew also finds the builds that a caller has sent to a host since the last time.
func (p *installed) openNew() {
	for _, platform := range Platforms() {
		if p.files[platform] != nil {
			continue
		}
		if file, err := os.Open(pathOf(p.executable, platform)); err == nil {
			p.files[platform] = file
		}
	}
}

func (p *installed) locate() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return "", p.err
	}
	if !p.intact() {
		if err := p.restore(); err != nil {
			return "", fmt.Errorf("%s has been removed or replaced, and restoring a copy failed: %w", p.executable, err)
		}
	}
	p.openNew()
	return p.executable, nil
}

func (p *installed) intact() bool {
	for platform, file := range p.files {
		held, heldErr := file.Stat()
		present, err := os.Stat(pathOf(p.executable, platform))
		if heldErr != nil || err != nil || !os.SameFile(held, present) {
			return false
		}
	}
	return true
}

// restore saves the open files as a package of their own, and moves on to that.
func (p *installed) restore() error {
	stateDir, err := api.LocalPath(cmp.Or(p.stateDir, api.DefaultStateDir))
	if err != nil {
		return err
	}
	read := func(file *os.File) (Build, error) {
		data, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
		return Of(data), err
	}
	own, err := read(p.files[Own()])
	if err != nil {
		return err
	}
	executable := filepath.Join(stateDir, "builds", own.StoredName())
	if err := os.MkdirAll(filepath.Dir(executable), 0o700); err != nil {
		return err
	}
	for platform, file := range p.files {
		build, err := read(file)
		if err == nil {
			_, err = build.Save(pathOf(executable, platform))
		}
		if err != nil {
			return err
		}
	}
	for _, file := range p.files {
		err = errors.Join(err, file.Close())
	}
	p.executable = executable
	clear(p.files)
	Prune(context.Background(), filepath.Dir(executable))
	return err
}
