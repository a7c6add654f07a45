package files_test

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/files"
)

// interrupted is a guest that lets something happen in the middle of a push.
type interrupted struct {
	echo
	meanwhile func()
}

func (i *interrupted) Push(ctx context.Context, to string, archive io.Reader) error {
	var start bytes.Buffer
	if _, err := io.CopyN(&start, archive, 100<<10); err != nil {
		return err
	}
	i.meanwhile()
	return i.echo.Push(ctx, to, io.MultiReader(&start, archive))
}

func TestAPushSendsOnlyWhatAFileHasHeld(t *testing.T) {
	old := strings.Repeat("old.", 1<<18)
	write := func(content string) func(string) error {
		return func(name string) error { return os.WriteFile(name, []byte(content), 0o600) }
	}
	for name, test := range map[string]struct {
		change func(string) error
		fails  bool
	}{
		"shrinks":             {write(old[:len(old)/2]), true},
		"is rewritten":        {write(strings.ToUpper(old)), true},
		"is rewritten longer": {write(strings.ToUpper(old) + "more"), true},
		"vanishes":            {os.Remove, true},
		"grows":               {write(old + "more"), false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			each := func(change func(string) error) {
				for _, name := range []string{"a", "b"} {
					assert.NoError(t, change(filepath.Join(dir, name)))
				}
			}
			each(write(old))
			each(func(name string) error { return os.Chtimes(name, time.Time{}, time.Unix(1e9, 0)) })
			guest := &interrupted{meanwhile: func() { each(test.change) }}

			err := files.Push(t.Context(), guest, dir, "x")

			if test.fails {
				require.ErrorContains(t, err, "while it was being copied")
				return
			}
			require.NoError(t, err)
			var sizes []int64
			for entries := tar.NewReader(bytes.NewReader(guest.archive)); len(sizes) < 3; {
				header, err := entries.Next()
				require.NoError(t, err)
				sizes = append(sizes, header.Size-int64(len(old)))
			}
			assert.Equal(t, []int64{0, 4}, sizes[1:], "each file as it was when it was opened")
		})
	}
}
