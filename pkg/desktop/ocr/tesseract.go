// Package ocr reads text in a capture, with the tesseract program of the host.
package ocr

import (
	"bytes"
	"context"
	"errors"
	"image"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

const (
	limit = 2 * time.Minute
	// minConfidence, out of 100, drops the icons that tesseract reads as text.
	minConfidence = 20
)

type tesseract struct{}

// NewTesseract returns a reader that runs tesseract, in English.
func NewTesseract() desktop.Reader { return tesseract{} }

func (tesseract) Read(ctx context.Context, img *image.RGBA) ([]desktop.Line, error) {
	program, err := exec.LookPath("tesseract")
	if err != nil {
		return nil, api.Errorf(api.Failed, "tesseract is %w on the host", desktop.ErrNoOCR).
			WithFix("run `sudo apt-get install tesseract-ocr`, or on a Mac `brew install tesseract`")
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	page, zoom := prepare(img)
	// Mode 11 finds text anywhere on the page. The page is all dark on light
	// already, and OpenMP's threads only slow a busy machine down.
	cmd := exec.CommandContext(ctx, program, "stdin", "stdout", "--psm", "11", "--dpi", "200",
		"-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1")
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
	cmd.Stdin = bytes.NewReader(page)
	table, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, api.Errorf(api.Failed, "tesseract did not finish: %w", ctx.Err())
	case exited:
		return nil, api.Errorf(api.Failed, "tesseract: %w: %s", err, bytes.TrimSpace(exit.Stderr))
	case err != nil:
		return nil, api.Errorf(api.Failed, "tesseract: %w", err)
	}
	words, err := parseWords(string(table), zoom)
	return intoLines(words), err
}

// parseWords reads tesseract's table, whose columns are level, page, block,
// paragraph, line, word, left, top, width, height, confidence and text.
func parseWords(table string, zoom int) ([]desktop.Word, error) {
	if !strings.HasPrefix(table, "level\t") {
		return nil, api.Errorf(api.Failed, "tesseract wrote no table of words, but %.80q", table)
	}
	var words []desktop.Word
	for row := range strings.Lines(table) {
		cells := strings.Split(row, "\t")
		if len(cells) != 12 || cells[0] != "5" {
			continue
		}
		var numbers [5]int
		for i := range numbers {
			number, err := strconv.ParseFloat(cells[6+i], 64)
			if err != nil {
				return nil, api.Errorf(api.Failed, "tesseract wrote a row that cannot be parsed: %q", row)
			}
			numbers[i] = int(number)
		}
		left, top, width, height, confidence := numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]
		if text := strings.TrimSpace(cells[11]); text != "" && (confidence >= minConfidence || len(text) > 3) {
			frame := image.Rect(left/zoom, top/zoom, (left+width+zoom-1)/zoom, (top+height+zoom-1)/zoom)
			words = append(words, desktop.Word{Text: text, Frame: frame})
		}
	}
	return words, nil
}
