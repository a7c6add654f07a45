package download_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/download"
)

var content = bytes.Repeat([]byte("0123456789"), 1000)

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// server answers each request with the next handler, and notes its Range.
type server struct {
	url    string
	mu     sync.Mutex
	ranges []string
}

func serve(t *testing.T, handlers ...http.HandlerFunc) *server {
	s := &server{}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		handler := handlers[min(len(s.ranges), len(handlers)-1)]
		s.ranges = append(s.ranges, r.Header.Get("Range"))
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(web.Close)
	s.url = web.URL + "/file"
	return s
}

func whole(data []byte, tag string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// cut promises all of content and sends only data.
func cut(data []byte, tag string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", tag)
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(data)
		w.(http.Flusher).Flush()
	}
}

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func request(t *testing.T, url, sha string) download.Request {
	return download.Request{URL: url, Path: filepath.Join(t.TempDir(), "file"), SHA256: sha}
}

func requireOnlyFile(t *testing.T, req download.Request, want []byte) {
	t.Helper()
	got, err := os.ReadFile(req.Path)
	require.NoError(t, err)
	require.Equal(t, sum(want), sum(got))
	entries, err := os.ReadDir(filepath.Dir(req.Path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestDownloadReportsProgressAndIsNotRepeated(t *testing.T) {
	s := serve(t, whole(content, `"a"`))
	req := request(t, s.url, strings.ToUpper(sum(content)))
	var last api.Event
	ctx := api.WithReporter(t.Context(), func(event api.Event) { last = event })

	require.NoError(t, download.File(ctx, req))
	require.NoError(t, download.File(ctx, req))

	requireOnlyFile(t, req, content)
	assert.Equal(t, [2]int64{10000, 10000}, [2]int64{last.Done, last.Total})
	assert.Len(t, s.ranges, 1)
}

func TestALaterCallGoesOnOnlyWithTheSameFile(t *testing.T) {
	changed := bytes.ToUpper(bytes.Repeat([]byte("abcdefghij"), 1000))
	ignoreRange := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
	for name, test := range map[string]struct {
		first, later http.HandlerFunc
		sha          string
		want         []byte
		ranges       []string
	}{
		"same version":       {cut(content[:4000], `"a"`), whole(content, `"a"`), "", content, []string{"bytes=4000-"}},
		"known sum":          {cut(content[:4000], ""), whole(content, ""), sum(content), content, []string{"bytes=4000-"}},
		"changed version":    {cut(content[:4000], `"a"`), whole(changed, `"b"`), "", changed, []string{"bytes=4000-"}},
		"no version, no sum": {cut(content[:4000], `W/"a"`), whole(changed, `W/"a"`), "", changed, []string{""}},
		"damaged start":      {cut(changed[:4000], `"a"`), whole(content, `"a"`), sum(content), content, []string{"bytes=4000-", ""}},
		"shrunken file":      {cut(content[:4000], ""), whole(changed[:10], ""), sum(changed[:10]), changed[:10], []string{"bytes=4000-", ""}},
		"no ranges":          {cut(content[:4000], `"a"`), ignoreRange, "", content, []string{"bytes=4000-"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, test.first, unavailable, test.later)
			req := request(t, s.url, test.sha)

			require.ErrorContains(t, download.File(t.Context(), req), "503 Service Unavailable")
			require.NoFileExists(t, req.Path)
			require.NoError(t, download.File(t.Context(), req))

			requireOnlyFile(t, req, test.want)
			assert.Equal(t, test.ranges, s.ranges[2:])
		})
	}
}

func TestABrokenConnectionIsResumedInTheSameCall(t *testing.T) {
	s := serve(t, cut(content[:4000], `"a"`), whole(content, `"a"`))
	req := request(t, s.url, sum(content))

	require.NoError(t, download.File(t.Context(), req))

	requireOnlyFile(t, req, content)
	assert.Equal(t, []string{"", "bytes=4000-"}, s.ranges)
}

func TestAWrongSumLeavesNothing(t *testing.T) {
	req := request(t, serve(t, whole(content, `"a"`)).url, sum(nil))

	err := download.File(t.Context(), req)

	assert.ErrorContains(t, err, "its SHA-256 is "+sum(content)+", but the published one is "+sum(nil))
	entries, _ := os.ReadDir(filepath.Dir(req.Path))
	assert.Empty(t, entries)
}

func TestASilentServerTimesOut(t *testing.T) {
	for name, start := range map[string]http.HandlerFunc{
		"before the headers": func(http.ResponseWriter, *http.Request) {},
		"in the body":        cut(nil, ""),
	} {
		t.Run(name, func(t *testing.T) {
			req := request(t, serve(t, func(w http.ResponseWriter, r *http.Request) { start(w, r); <-r.Context().Done() }).url, "")
			req.Stall = 100 * time.Millisecond

			err := download.File(t.Context(), req)

			assert.ErrorContains(t, err, "sent nothing for 100ms")
			assert.True(t, api.TimedOut.Is(err))
		})
	}
}

func TestCancellingEndsADownload(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { cut(content[:4000], "")(w, r); <-r.Context().Done() })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	err := download.File(api.WithReporter(ctx, func(api.Event) { cancel() }), request(t, s.url, ""))

	assert.ErrorIs(t, err, context.Canceled)
}

func TestErrorsHoldNoLoginOrToken(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for _, address := range []string{serve(t, http.NotFound).url, serve(t, hangUp).url, "ftp://127.0.0.1/file"} {
		err := download.File(t.Context(), request(t, strings.Replace(address, "//", "//me:secret@", 1)+"?token=secret", ""))

		require.ErrorContains(t, err, address)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestALocalFileCanBeNamedButNotRedirectedTo(t *testing.T) {
	local := filepath.Join(t.TempDir(), "an image")
	require.NoError(t, os.WriteFile(local, content, 0o600))
	req := request(t, "file://"+local, sum(content))

	require.NoError(t, download.File(t.Context(), req))
	requireOnlyFile(t, req, content)

	redirect := serve(t, http.RedirectHandler(req.URL, http.StatusFound).ServeHTTP)
	assert.ErrorContains(t, download.File(t.Context(), request(t, redirect.url, "")), "unsupported protocol")
}

func TestChecksumReadsWhatPeoplePublish(t *testing.T) {
	want, other := sum(content), sum(nil)
	for _, test := range []struct{ text, name, failure string }{
		{text: want},
		{text: want + "\n", name: "a.dmg"},
		{text: want + " *renamed.dmg\n"},
		{text: "\uFEFF" + strings.ToUpper(want) + " *a.dmg\r\n\r\n", name: "a.dmg"},
		{text: other + "  b.dmg\r\n" + want + "  dist/a b.dmg\r\n", name: "a b.dmg"},
		{text: other + "  b.dmg\n", name: "a.dmg", failure: "no SHA-256 for a.dmg"},
		{text: other + "  b.dmg\n" + want + "  a.dmg\n", failure: "does not contain exactly one SHA-256"},
		{text: "<html>Sign in</html>", failure: "does not contain exactly one SHA-256"},
		{text: strings.Repeat("x", 2<<20), failure: "longer than the limit"},
	} {
		got, err := download.Checksum(t.Context(), serve(t, whole([]byte(test.text), "")).url, test.name)
		if test.failure != "" {
			assert.ErrorContains(t, err, test.failure)
		} else if assert.NoError(t, err, test.text) {
			assert.Equal(t, want, got)
		}
	}
}
