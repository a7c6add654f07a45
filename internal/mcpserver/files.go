package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/files"
)

type copyDirection string

const (
	push copyDirection = "push"
	pull copyDirection = "pull"
)

type copyArgs struct {
	onVM
	Direction copyDirection `json:"direction" jsonschema:"push goes into the guest"`
	Local     string        `json:"local" jsonschema:"a path inside the working folder"`
	Guest     string        `json:"guest"`
}

func (c *call) copy(ctx context.Context, args copyArgs) error {
	folder, local, err := c.locate(args.Local)
	if err != nil {
		return err
	}
	doing := fmt.Sprintf("busy with the %s of %q and %q", args.Direction, args.Local, args.Guest)
	return c.await(ctx, inFolder(doing, folder, func(ctx context.Context, root *os.Root) (string, error) {
		if args.Direction == push {
			return fmt.Sprintf("Copied %s to %s in the guest.", args.Local, args.Guest), files.PushFrom(ctx, c.machine(), root, local, args.Guest)
		}
		saved, err := files.PullInto(ctx, c.machine(), args.Guest, root, local)
		return "Saved " + filepath.Join(folder, saved), err
	}))
}

type recordAction string

const (
	startVideo     recordAction = "start"
	stopVideo      recordAction = "stop"
	saveScreenshot recordAction = "still"
)

type recordArgs struct {
	onVM
	Action recordAction `json:"action"`
	Path   string       `json:"path,omitempty" jsonschema:"for stop (.mp4, .mov) and still (.png): a new file inside the working folder"`
}

func (c *call) record(ctx context.Context, args recordArgs) error {
	if args.Action == startVideo {
		if err := c.machine().StartRecording(ctx); err != nil {
			return err
		}
		c.say("Recording, for %s at most. Call record with stop and a path to get the video.", api.MaxRecording)
		return nil
	}
	write, err := c.source(args)
	if err != nil {
		return err
	}
	folder, path, err := c.locate(args.Path)
	if err != nil {
		return err
	}
	return c.await(ctx, inFolder(fmt.Sprintf("saving %q", args.Path), folder, func(ctx context.Context, root *os.Root) (string, error) {
		saved, err := saveNew(root, path, func(w io.Writer, commit func() error) error { return write(ctx, w, commit) })
		if err == nil && saved != path {
			api.Warnf(ctx, "another file took the name %s meanwhile", path)
		}
		return "Saved " + filepath.Join(folder, saved), err
	}))
}

// source picks what writes the file, by the action and the file's extension.
func (c *call) source(args recordArgs) (func(ctx context.Context, w io.Writer, commit func() error) error, error) {
	switch extension := strings.ToLower(filepath.Ext(args.Path)); {
	case args.Action == stopVideo && (extension == ".mp4" || extension == ".mov"):
		return func(ctx context.Context, w io.Writer, commit func() error) error {
			return c.machine().StopRecording(ctx, api.VideoOutput{Container: api.Container(extension[1:]), Writer: w, Commit: commit})
		}, nil
	case args.Action == saveScreenshot && extension == ".png":
		return func(ctx context.Context, w io.Writer, commit func() error) error {
			shot, err := c.capture(ctx, api.Screenshot{Format: api.PNG})
			if err != nil {
				return err
			}
			if _, err := w.Write(shot.Data); err != nil {
				return err
			}
			return commit()
		}, nil
	}
	return nil, api.Errorf(api.Usage, "the path must end in .mp4 or .mov for stop, and in .png for still, but it is %.200q", args.Path)
}

// saveNew makes a file that did not exist, and shows no part of it until write
// calls commit. It fails on a bad path before write starts. If the path is taken
// after that, it picks another.
func saveNew(root *os.Root, path string, write func(w io.Writer, commit func() error) error) (saved string, err error) {
	if _, err := root.Lstat(path); err == nil {
		return "", api.Errorf(api.Usage, "%s exists", path).WithFix("call again with another path; nothing was lost")
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	partial := filepath.Join(filepath.Dir(path), ".tart-remote-"+rand.Text())
	file, err := root.Create(partial)
	if err != nil {
		return "", err
	}
	defer file.Close()
	defer root.Remove(partial) //nolint:errcheck // after a commit it is gone
	err = write(file, func() (err error) {
		if err = errors.Join(file.Sync(), file.Close()); err == nil {
			saved, err = renameToNew(root, partial, path)
		}
		return err
	})
	return saved, err
}

func renameToNew(root *os.Root, partial, path string) (string, error) {
	// A rename replaces, and not every file system has hard links.
	if claim, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		claim.Close()
	} else if errors.Is(err, fs.ErrExist) {
		extension := filepath.Ext(path)
		path = strings.TrimSuffix(path, extension) + "-" + strings.ToLower(rand.Text()[:8]) + extension
	}
	return path, root.Rename(partial, path)
}

// inFolder is a task whose root stops symbolic links from leading out of folder.
func inFolder(doing, folder string, run func(context.Context, *os.Root) (string, error)) task {
	return task{doing, func(ctx context.Context) (string, error) {
		root, err := os.OpenRoot(folder)
		if err != nil {
			return "", err
		}
		defer root.Close()
		return run(ctx, root)
	}}
}
