package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/baseline"
)

// imageFiles are the pictures of one run, by their absolute paths.
type imageFiles struct {
	// update is --update-images.
	update bool
	files  map[string]*imageFile
}

// imageFile is the picture of an `expect --image`. Every line that names it shares
// it, and may be played many times and at once.
type imageFile struct {
	path string

	// mu is held by a step that may replace the file.
	mu sync.Mutex
	// confirmed says that the run has matched or written the picture. It is then never
	// replaced, so steps that disagree about it fail, whichever comes last.
	confirmed bool
}

func (j stepJob) expectsImage() bool { return j.step.Expect != nil && j.step.Expect.Image.Path != "" }

// prepare checks the picture of an `expect --image`, and leaves any other step alone.
func (images *imageFiles) prepare(s *session, j *stepJob, written writtenFiles) error {
	if !j.expectsImage() {
		return nil
	}
	expect := *j.step.Expect
	path, err := s.localPath(expect.Image.Path)
	if err != nil {
		return err
	}
	expect.Image.Path, expect.Image.Update = path, expect.Image.Update || images.update
	if images.files == nil {
		images.files = map[string]*imageFile{}
	}
	if images.files[path] == nil {
		images.files[path] = &imageFile{path: path}
	}
	j.step.Expect, j.image = &expect, images.files[path]
	return j.image.open(expect.Image.Update || written.mayMake(path), baseline.CheckHeader)
}

// open passes the file to read. A file that is no PNG is never replaced.
func (f *imageFile) open(mayBeMissing bool, read func(io.Reader) error) error {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mayBeMissing:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return api.Errorf(api.Usage, "there is no picture %s", f.path).WithFix("write it with --update-images, and look at it")
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a file")
	case info.Size() > baseline.MaxBytes:
		err = fmt.Errorf("it is over the limit of %d MiB", baseline.MaxBytes>>20)
	default:
		var file *os.File
		if file, err = os.Open(f.path); err == nil {
			defer file.Close()
			err = read(file)
		}
	}
	if err != nil {
		return api.Errorf(api.Usage, "cannot use the picture %s: %w", f.path, err)
	}
	return nil
}

// desktop is s.machine for a batch that starts with j.
func (j stepJob) desktop(s *session) api.Desktop {
	if j.image == nil {
		return s.machine()
	}
	return imageDesktop{Desktop: s.machine(), file: j.image}
}

// imageDesktop performs a batch whose first step is an `expect --image`. It reads
// the picture for that step, and writes a new one.
type imageDesktop struct {
	api.Desktop
	file *imageFile
}

func (d imageDesktop) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	expect := *batch.Steps[0].Expect
	image, wantsUpdate := &expect.Image, expect.Image.Update
	if wantsUpdate {
		d.file.mu.Lock()
		if image.Update = !d.file.confirmed; image.Update {
			defer d.file.mu.Unlock()
		} else {
			d.file.mu.Unlock()
		}
	}
	err := d.file.open(image.Update, func(file io.Reader) (err error) {
		image.Data, err = io.ReadAll(file)
		return err
	})
	if err != nil {
		return err
	}
	batch.Steps = append([]api.Step{{Expect: &expect}}, batch.Steps[1:]...)
	err = d.Desktop.Perform(ctx, batch, func(outcome api.Outcome) error {
		if err := d.file.write(ctx, outcome.NewImage); err != nil {
			return err
		}
		if image.Update {
			d.file.confirmed = true
		}
		return done(outcome)
	})
	if err != nil && wantsUpdate && !image.Update && api.AsError(err).Mismatch != nil {
		return api.Errorf(api.TimedOut, "%w; it is not replaced, because an earlier step of this run wrote or matched it", err).
			WithFix("give each screen a picture of its own, and what varies a --mask")
	}
	return err
}

// write does nothing without a picture.
func (f *imageFile) write(ctx context.Context, picture *api.Picture) error {
	if picture == nil {
		return nil
	}
	err := writeWhole(f.path, func(w io.Writer) error {
		_, err := w.Write(picture.Data)
		return err
	})
	if err != nil {
		return api.Errorf(api.Failed, "cannot write %s: %w", f.path, err)
	}
	api.Warnf(ctx, "wrote the picture %s, so this step checked nothing", f.path) // `test` shows only warnings
	return nil
}
