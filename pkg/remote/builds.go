package remote

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/wire"
)

// A guest's helper may be another build than the host's. Those builds are sent
// only when a VM may need them, since each may have to be compiled first.
const (
	callMissingBuilds wire.Call[api.None, []api.Platform] = "host/builds/missing"
	// callStoreBuild's input is the build, gzipped.
	callStoreBuild wire.Call[storedBuild, api.None] = "host/builds/store"
)

type storedBuild struct {
	Platform api.Platform
	SHA256   string
}

// Up first sends the build that the guest's helper needs.
func (h *Host) Up(ctx context.Context, req api.UpRequest) (api.Status, error) {
	supplied, err := h.supplyGuest(ctx, req)
	if err != nil {
		return api.Status{}, err
	}
	status, err := h.Host.Up(ctx, req)
	if err != nil || supplied || !status.New {
		return status, err
	}
	// An image tells its system only once it has been pulled.
	if supplied, err = h.supplyGuest(ctx, req); supplied && err == nil {
		status, err = h.Host.Up(ctx, req) // which starts the helper
		status.New = true
	}
	return status, err
}

// supplyGuest reports whether the guest is known to need a build.
func (h *Host) supplyGuest(ctx context.Context, req api.UpRequest) (bool, error) {
	guest, err := h.Platform(ctx, req)
	if err != nil || guest == (api.Platform{}) {
		return false, err
	}
	return true, h.supply(ctx, guest)
}

// supply sends the wanted builds that the host lacks.
func (h *Host) supply(ctx context.Context, wanted ...api.Platform) error {
	missing, err := callMissingBuilds.Do(ctx, h.client, api.None{})
	if err != nil {
		return err
	}
	for _, platform := range missing {
		if !slices.Contains(wanted, platform) {
			continue
		}
		build, err := builds.Read(ctx, platform)
		if errors.Is(err, builds.ErrOtherSource) {
			return err
		} else if err != nil {
			api.Warn(ctx, api.Errorf(api.Failed, "guests that run %s will lack the helper: %w", platform, err))
			continue
		}
		packed := build.Compressed()
		upload := &upload{ctx: ctx, work: "copying the build for " + platform.String(), rest: packed, size: len(packed), moved: func() {}}
		if _, err := callStoreBuild.Pipe(ctx, h.client, storedBuild{platform, build.SHA256}, api.Stdio{In: upload}); err != nil {
			return err
		}
	}
	return nil
}

// handleBuilds keeps guests' builds beside the one that is serving, where
// builds.Find looks for them.
func handleBuilds(mux *http.ServeMux) {
	callMissingBuilds.Handle(mux, func(context.Context, api.None) ([]api.Platform, error) {
		executable, err := builds.Executable()
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(builds.Platforms(), func(platform api.Platform) bool {
			_, err := os.Stat(filepath.Join(filepath.Dir(executable), builds.Name(platform)))
			return err == nil || platform == builds.Own()
		}), nil
	})
	callStoreBuild.HandleStream(mux, func(_ context.Context, req storedBuild, stdio api.Stdio, _ func(api.None) error) error {
		unpacked, err := gzip.NewReader(stdio.In)
		if err != nil {
			return err
		}
		data, err := io.ReadAll(unpacked)
		if err != nil {
			return err
		}
		build := builds.Of(data)
		if build.SHA256 != req.SHA256 {
			return api.Errorf(api.Failed, "the build for %s arrived with the wrong checksum", req.Platform)
		}
		executable, err := builds.Executable()
		if err != nil {
			return err
		}
		_, err = build.Save(filepath.Join(filepath.Dir(executable), builds.Name(req.Platform)))
		return err
	})
}
