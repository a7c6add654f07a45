package evidence

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
)

// The ends of the files' names.
const (
	screenSuffix     = ".png"
	elementsSuffix   = "-elements.txt"
	logsSuffix       = ".log"
	videoSuffix      = ".mp4"
	expectedSuffix   = "-expected.png"
	actualSuffix     = "-actual.png"
	differenceSuffix = "-difference.png"
)

var stepSuffix = regexp.MustCompile(`^-step-[0-9]+\.(jpg|png)$`)

// Remove deletes what an earlier failure has left under a prefix.
func Remove(prefix string) {
	remove(prefix, screenSuffix, elementsSuffix, logsSuffix, videoSuffix, expectedSuffix, actualSuffix, differenceSuffix)
	entries, _ := os.ReadDir(filepath.Dir(prefix)) // mostly there is no folder yet
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), filepath.Base(prefix)); ok && stepSuffix.MatchString(suffix) {
			remove(prefix, suffix)
		}
	}
}

func remove(prefix string, suffixes ...string) {
	for _, suffix := range suffixes {
		_ = os.Remove(prefix + suffix) // what cannot be removed cannot be replaced either, and that is reported
	}
}

// Save writes everything under a prefix. What cannot be written is noted in Missing.
func (c *Collected) Save(prefix string) Files {
	files := c.SaveBeside(prefix)
	if c.Screen != nil {
		files.Screen = c.write(prefix+screenSuffix, c.Screen.Data)
	}
	files.Logs = c.writeText(prefix+logsSuffix, c.Logs)
	files.Expected = c.write(prefix+expectedSuffix, c.Mismatch.Expected)
	return files
}

// PicturesBeside are those that SaveBeside writes of a picture that did not match.
func PicturesBeside(prefix string) []string {
	return []string{prefix + actualSuffix, prefix + differenceSuffix}
}

// SaveBeside writes only what goes with a screenshot that is saved elsewhere. The
// user's own pictures may share that prefix, so it deletes none.
func (c *Collected) SaveBeside(prefix string) Files {
	remove(prefix, elementsSuffix)
	return Files{
		Elements:   c.writeText(prefix+elementsSuffix, c.Elements),
		Actual:     c.write(prefix+actualSuffix, c.Mismatch.Actual),
		Difference: c.write(prefix+differenceSuffix, c.Mismatch.Difference),
	}
}

// ScreenAs is the screenshot in another format.
func (c *Collected) ScreenAs(format api.Format) (api.Picture, error) {
	screen := *c.Screen
	if format == api.PNG {
		return screen, nil
	}
	pixels, err := decode(screen.Data)
	if err == nil {
		screen.Format = format
		screen.Data, err = picture.NewEncoder().Encode(pixels, screen.Size, format)
	}
	return screen, err
}

// SaveStep writes the picture of a step, which counts from 1, and returns its path if that worked.
func (c *Collected) SaveStep(prefix string, number int, shot api.Picture) string {
	extension := "jpg"
	if shot.Format == api.PNG {
		extension = "png"
	}
	return c.write(fmt.Sprintf("%s-step-%d.%s", prefix, number, extension), shot.Data)
}

// SaveVideo has fetch write the video, unless it may show a secret. It returns the path if there is a file.
func (c *Collected) SaveVideo(prefix string, fetch func(path string) error) string {
	if c.Exposure != Concealed {
		c.Miss("no video: %s", c.Exposure.Reason())
		return ""
	}
	if err := fetch(prefix + videoSuffix); err != nil {
		c.Miss("cannot save %s: %s", prefix+videoSuffix, api.Event{Message: err.Error(), Fix: api.AsError(err).Fix})
		return ""
	}
	return prefix + videoSuffix
}

// Saved is the evidence, once its files have been written.
func (c *Collected) Saved(files Files) Evidence {
	return Evidence{Elements: c.Elements, Logs: c.Logs, Files: files, Changes: c.Mismatch.Changes, Missing: c.Missing}
}

// IsEmpty reports whether nothing could be collected.
func (c *Collected) IsEmpty() bool {
	return c.Screen == nil && c.Elements == "" && c.Logs == "" && c.Mismatch.Actual == nil
}

func (c *Collected) writeText(path, text string) string {
	if text == "" {
		return ""
	}
	return c.write(path, []byte(text+"\n"))
}

func (c *Collected) write(path string, data []byte) string {
	if len(data) == 0 {
		return ""
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path)))
	}
	if err != nil {
		c.Miss("cannot save %s: %v", path, err)
		return ""
	}
	return path
}
