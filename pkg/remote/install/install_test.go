package install

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReleasesAreOrderedByNumberAndCheckoutsByCommit(t *testing.T) {
	at := func(version, committed string) release {
		return release{version, &debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "vcs.time", Value: committed}}}}
	}
	const may, june = "2026-05-01T00:00:00Z", "2026-06-01T00:00:00Z"
	for _, pair := range [][2]release{
		{at("1.10.0", may), at("v1.9.0", june)},
		{at("1.0.0", ""), at("1.0.0-rc.1", "")},
		{at("dev", june), at("1.0.0", may)},
		{at("dev", june), at("dev", may)},
		{at("1.0.0", may), at("dev", "")},
	} {
		assert.True(t, pair[0].newerThan(pair[1]), "%v", pair)
		assert.False(t, pair[1].newerThan(pair[0]) || pair[0].newerThan(pair[0]), "%v", pair)
	}
}

func TestEveryDownloadOfTartHasAChecksum(t *testing.T) {
	for mirror, sum := range map[string]string{
		"":                                      tartSHA256,
		"file:///mirror/tart.tar.gz":            tartSHA256,
		"file:///mirror/2.34.0/tart.tar.gz":     tartSHA256,
		"file:///mirror/tart.tar.gz#sha256=":    tartSHA256,
		"file:///9.9.9/tart.tar.gz#SHA256=AB12": "ab12",
	} {
		req, err := tartDownload(t.Context(), mirror)
		require.NoError(t, err)
		assert.Equal(t, sum, req.SHA256, mirror)
		assert.NotContains(t, req.URL, "#")
	}
	_, err := tartDownload(t.Context(), "file://"+t.TempDir()+"/9.9.9/tart.tar.gz")
	assert.ErrorContains(t, err, "tart_9.9.9_checksums.txt")
}
