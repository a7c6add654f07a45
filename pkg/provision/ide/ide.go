// Package ide launches a JetBrains IDE in a macOS guest's GUI session.
package ide

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// Start launches an IDE from the cache in cacheDir, which it fills if need be, and
// returns once the IDE shows a window. With no cacheDir, the guest downloads the IDE
// itself. It is safe to repeat. On an attached machine it leaves the IDE's options as they are.
func Start(ctx context.Context, conn *guest.Conn, cacheDir string, launch api.IDELaunch, attached bool) error {
	system, err := conn.System(ctx)
	if err != nil {
		return err
	}
	if system.OS != api.Darwin {
		return api.Errorf(api.Failed, "starting the IDE needs a macOS guest, and this one runs %s", system.OS).
			WithFix("install the IDE in the guest, and launch it with `tart-remote open`")
	}
	project, err := findProject(ctx, conn, system.Home, launch.Project)
	if err != nil {
		return err
	}
	app, err := findApp(ctx, conn, system.Home, cacheDir, launch.IDE, attached)
	if err != nil {
		return err
	}
	l := launcher{conn: conn, app: app, project: project}
	if l.running, err = l.processes(ctx); err != nil {
		return err
	}
	if err := l.configure(ctx, system.Home, launch, attached); err != nil {
		return err
	}
	return l.launchWithRetry(ctx, cmp.Or(launch.Timeout, api.DefaultIDETimeout))
}

// findProject makes a project's path absolute, so that it cannot pass for a flag.
func findProject(ctx context.Context, conn *guest.Conn, home, project string) (string, error) {
	switch {
	case project == "":
		return "", nil
	case project == "~" || strings.HasPrefix(project, "~/"):
		project = path.Join(home, project[1:])
	case !path.IsAbs(project):
		project = path.Join(home, project)
	}
	found, err := exists(ctx, conn, project)
	if err == nil && !found {
		err = api.Errorf(api.Failed, "the guest has no project at %s", project).
			WithFix("copy it in with `tart-remote push`; quote a path that starts with ~/, or your own shell expands it")
	}
	return project, err
}

func exists(ctx context.Context, conn *guest.Conn, file string) (bool, error) {
	_, err := conn.Run(ctx, guest.Script{Text: `test -e "$1"`, Args: []string{file}})
	if _, missing := errors.AsType[*guest.ExitError](err); missing {
		return false, nil
	}
	return err == nil, err
}
