// Package download fetches a large file over HTTP, with progress, resuming and a
// SHA-256 check, and the small files that describe one.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// DefaultStall is how long a server may stay silent.
const DefaultStall = time.Minute

// maxAttempts bounds the requests for one file over a link that keeps breaking.
const maxAttempts = 10

// Request names a file to fetch.
type Request struct {
	// URL is http, https or file.
	URL string
	// Path is where the file goes, in a folder that exists. An unfinished download
	// is kept beside it, so two calls must not use one Path at once.
	Path string
	// SHA256 is the expected sum in hex. Empty means that none is known.
	SHA256 string
	// Name is the file's name in progress and errors.
	Name string
	// Stall defaults to DefaultStall.
	Stall time.Duration
}

// partPath holds the bytes so far, and versionPath the server's name for the
// version of the file that they belong to.
func (r Request) partPath() string    { return r.Path + ".part" }
func (r Request) versionPath() string { return r.Path + ".part-version" }

// File downloads a file, resuming where an earlier call stopped. Path
// appears only once it is whole and checked.
func File(ctx context.Context, req Request) error {
	req.Name = cmp.Or(req.Name, Redact(req.URL))
	if _, err := os.Stat(req.Path); err == nil && req.SHA256 != "" && verify(req.Path, req.SHA256) == nil {
		return nil
	}
	resumed := size(req.partPath()) > 0
	if err := fetchWithRetries(ctx, req); err != nil {
		return api.Errorf(api.AsError(err).Kind, "cannot download %s: %w", req.Name, err)
	}
	if err := verify(req.partPath(), req.SHA256); err != nil {
		if err := discard(req); err != nil {
			return err
		}
		if resumed {
			api.Warnf(ctx, "the resumed download of %s is damaged; starting it again", req.Name)
			return File(ctx, req)
		}
		return api.Errorf(api.Failed, "the download of %s is damaged: %w", req.Name, err).
			WithFix("run the command again; if it fails again, check your proxy or the mirror")
	}
	return errors.Join(os.Rename(req.partPath(), req.Path), discard(req))
}

// fetchWithRetries requests the rest of the file until a request adds nothing.
func fetchWithRetries(ctx context.Context, req Request) error {
	for attempt := 1; ; attempt++ {
		before := size(req.partPath())
		err := fetchRest(ctx, req)
		if err == nil || ctx.Err() != nil || size(req.partPath()) <= before || attempt == maxAttempts {
			return err
		}
		api.Warnf(ctx, "the download of %s was interrupted (%v); resuming", req.Name, err)
	}
}

// fetchRest makes one request, and adds its answer to the part file.
func fetchRest(ctx context.Context, req Request) error {
	offset := size(req.partPath())
	version, _ := os.ReadFile(req.versionPath())
	header := http.Header{"Accept-Encoding": {"identity"}}
	// With neither a version nor a sum, halves of two files could be joined unnoticed.
	if offset > 0 && (len(version) > 0 || req.SHA256 != "") {
		header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		if len(version) > 0 {
			header.Set("If-Range", string(version))
		}
	}
	response, err := get(ctx, req.URL, header, cmp.Or(req.Stall, DefaultStall))
	if status, ok := errors.AsType[*StatusError](err); ok && status.Code == http.StatusRequestedRangeNotSatisfiable && offset > 0 {
		if err := discard(req); err != nil {
			return err
		}
		return fetchRest(ctx, req)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()

	total := response.ContentLength
	if response.StatusCode == http.StatusPartialContent {
		var first, last int64
		_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &total)
		if err != nil || first != offset {
			return errors.Join(fmt.Errorf("asked for the bytes from %d, the server sent %q", offset, response.Header.Get("Content-Range")), discard(req))
		}
	} else {
		offset = 0
		if err := errors.Join(discard(req), os.WriteFile(req.versionPath(), []byte(versionOf(response)), 0o600)); err != nil {
			return err
		}
	}
	return receive(ctx, req, response.Body, offset, total)
}

// versionOf is what If-Range accepts, which a weak ETag is not.
func versionOf(response *http.Response) string {
	if tag := response.Header.Get("ETag"); strings.HasPrefix(tag, `"`) {
		return tag
	}
	return response.Header.Get("Last-Modified")
}

func receive(ctx context.Context, req Request, body io.Reader, offset, total int64) error {
	part, err := os.OpenFile(req.partPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	done := offset
	_, err = io.Copy(part, io.TeeReader(body, counter(func(n int) {
		done += int64(n)
		api.Progress(ctx, "downloading "+req.Name, done, total)
	})))
	if err == nil && done < total {
		err = io.ErrUnexpectedEOF
	}
	return cmp.Or(err, part.Close())
}

type counter func(n int)

func (count counter) Write(data []byte) (int, error) {
	count(len(data))
	return len(data), nil
}

func verify(path, want string) error {
	if want == "" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
		return fmt.Errorf("its SHA-256 is %s, but the published one is %s", got, want)
	}
	return nil
}

func discard(req Request) error {
	return errors.Join(os.RemoveAll(req.partPath()), os.RemoveAll(req.versionPath()))
}

// size is 0 for a missing file.
func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
