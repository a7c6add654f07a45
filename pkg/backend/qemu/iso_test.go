package qemu

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/api"
)

func TestAFileThatIsNoDiscIsRefusedInAnyDrive(t *testing.T) {
	h, spec := blankPC(t)
	dir := t.TempDir()
	// Its file system does not matter: a guest may read UDF, FAT or any other.
	disc := writeFile(t, filepath.Join(dir, "udf.iso"), strings.Repeat("#", 32768)+"\x00BEA01\x01")
	spec.Name = "other"
	for file, reason := range map[string]string{
		writeFile(t, filepath.Join(dir, "a.iso"), ""):                                           "is empty",
		writeFile(t, filepath.Join(dir, "b.iso"), strings.Repeat("<p>404 Not Found</p>", 9999)): "is text",
		filepath.Join(dir, "c.iso"):                                                             "cannot read the ISO",
		dir:                                                                                     "cannot read the ISO",
	} {
		for _, isos := range [][]string{{file}, {disc, file}} {
			spec.ISO, spec.ExtraISOs = isos[0], isos[1:]

			if err := h.Create(t.Context(), spec); assert.ErrorContains(t, err, reason) {
				assert.NotEmpty(t, api.AsError(err).Fix)
			}
			assert.Contains(t, imageFinding(spec.Settings).Detail, reason)
			assert.NoError(t, h.Delete(t.Context(), spec))
		}
	}
	spec.ISO, spec.ExtraISOs = disc, nil
	assert.NoError(t, h.Create(t.Context(), spec))
}
