// Package install sets up the machine that it runs on as a host: tart-remote in
// ~/bin, with its guests' builds, and on a Mac Tart.
package install

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/lock"
)

// Request says how to install.
type Request struct {
	// Version is the running program's.
	Version string
	// Force replaces a newer tart-remote.
	Force bool
	// TartURL is a mirror's tart.tar.gz, if it is not empty.
	TartURL string
}

// Here installs what is missing or out of date.
func Here(ctx context.Context, req Request) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	work, err := api.LocalPath(api.DefaultStateDir + "/install")
	if err != nil {
		return err
	}
	held, err := lock.Wait(ctx, work+".lock")
	if err != nil {
		return err
	}
	defer held.Release()
	if err := program(ctx, filepath.Join(home, "bin", "tart-remote"), req); err != nil {
		return fmt.Errorf("installing tart-remote: %w", err)
	}
	if _, err := exec.LookPath("sw_vers"); err == nil {
		return ensureTart(ctx, home, work, req.TartURL)
	}
	return nil // not a Mac: doctor says how to get QEMU
}

func program(ctx context.Context, path string, req Request) error {
	running, _ := debug.ReadBuildInfo()
	present, err := buildinfo.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil || present.Path != running.Path:
		// The script of tart-skills has the same name, and its owner may have edited it.
		kept := path + ".before-" + time.Now().Format("20060102-150405")
		if err := os.Rename(path, kept); err != nil {
			return err
		}
		api.Logf(ctx, "%s was another program, and is now %s", path, kept)
	case !req.Force:
		if installed := (release{versionOf(ctx, path), present}); installed.newerThan(release{req.Version, running}) {
			api.Warnf(ctx, "kept %s, because it is newer (%s) than this one (%s); --force replaces it", path, installed, release{req.Version, running})
			return nil
		}
	}
	return save(ctx, path, req.Version)
}

func save(ctx context.Context, path, version string) error {
	// Each is found first, so that a refusal changes nothing.
	found := map[api.Platform]builds.Build{}
	for _, platform := range builds.Platforms() {
		build, err := builds.Read(ctx, platform)
		if err == nil {
			found[platform] = build
		} else if platform == builds.Own() || errors.Is(err, builds.ErrOtherSource) {
			return err
		}
	}
	for _, platform := range builds.Platforms() {
		if platform == builds.Own() {
			continue
		}
		var err error
		guests := filepath.Join(filepath.Dir(path), builds.Name(platform))
		if build, ok := found[platform]; ok {
			_, err = build.Save(guests)
		} else if err = os.Remove(guests); errors.Is(err, fs.ErrNotExist) { // another version's would not fit
			err = nil
		}
		if err != nil {
			return err
		}
	}
	changed, err := found[builds.Own()].Save(path)
	if changed && err == nil {
		api.Logf(ctx, "installed tart-remote %s as %s", version, path)
	}
	return err
}

// versionOf is empty for a program that does not run.
func versionOf(ctx context.Context, path string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	said, _ := exec.CommandContext(ctx, path, "--version").Output()
	return strings.TrimSpace(strings.TrimPrefix(string(said), "tart-remote"))
}

// release places a build in time.
type release struct {
	version string
	info    *debug.BuildInfo
}

func (r release) semver() string { return "v" + strings.TrimPrefix(r.version, "v") }

// committed is when the build's last commit was made, in a form that sorts.
func (r release) committed() string {
	for _, setting := range r.info.Settings {
		if setting.Key == "vcs.time" {
			return setting.Value
		}
	}
	return ""
}

// newerThan goes by version numbers, and for builds from a checkout by commits.
// A numbered release is newer than a build that says nothing of itself.
func (r release) newerThan(other release) bool {
	numbered := semver.IsValid(r.semver()) && semver.IsValid(other.semver())
	if !numbered && r.committed() != "" && other.committed() != "" {
		return r.committed() > other.committed()
	}
	return semver.Compare(r.semver(), other.semver()) > 0
}

func (r release) String() string { return strings.TrimSpace(r.version + " " + r.committed()) }
