package selftest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/api"
)

// cachelessHost has a VM with no shared cache, and panics at any other call.
type cachelessHost struct{ api.Host }

func (cachelessHost) Status(context.Context, api.Name) (api.Status, error) {
	return api.Status{Exists: true}, nil
}

func TestTheRowsOfTheCacheAreSkippedWithoutOne(t *testing.T) {
	r := &run{host: cachelessHost{}, os: api.Darwin}
	r.Up.Settings.CacheDir = api.DefaultCacheDir // the VM's settings decide, not the request's
	for _, c := range []check{{try: r.cacheShare}, {try: r.startIDE}} {
		row := r.try(t.Context(), c)
		assert.Equal(t, Skipped, row.Result)
		assert.Contains(t, row.Detail, "no shared cache")
	}
}
