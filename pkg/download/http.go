package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// StatusError is an answer other than the file.
type StatusError struct {
	// URL is redacted.
	URL  string
	Code int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.URL, e.Code, http.StatusText(e.Code))
}

// ParseURL reads an address that this package can fetch.
func ParseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err == nil {
		web := (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
		if web || parsed.Scheme == "file" && parsed.Host == "" && parsed.Path != "" {
			return parsed, nil
		}
	}
	return nil, api.Errorf(api.Usage, "cannot download from %.200q: it is not a URL that starts with https://, http:// or file:///", Redact(address))
}

// Redact leaves out the parts of an address that may hold a secret: the login
// and the query.
func Redact(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return "a malformed address"
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	return parsed.String()
}

// Bytes fetches a small file, and refuses one of more than limit bytes.
func Bytes(ctx context.Context, address string, limit int64) ([]byte, error) {
	response, err := get(ctx, address, http.Header{}, DefaultStall)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", Redact(address), err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is longer than the limit of %d bytes", Redact(address), limit)
	}
	return data, nil
}

// get makes a request that fails once the server has been silent for stall.
func get(ctx context.Context, address string, header http.Header, stall time.Duration) (*http.Response, error) {
	parsed, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	silence := api.Errorf(api.TimedOut, "%s sent nothing for %s", parsed.Host, stall).
		WithFix("check the network, and run the command again: the download resumes where it stopped")
	body := &watchedBody{ctx: ctx, cancel: cancel, stall: stall, timer: time.AfterFunc(stall, func() { cancel(silence) })}

	client := &http.Client{}
	if parsed.Scheme == "file" {
		// A client of its own, so that no web server can redirect to a local file.
		client.Transport = http.NewFileTransport(http.Dir("/"))
	}
	response, err := client.Do((&http.Request{Method: http.MethodGet, URL: parsed, Header: header}).WithContext(ctx))
	if err != nil {
		defer body.stop()
		// A url.Error would quote the query.
		return nil, cmp.Or[error](context.Cause(ctx), api.Errorf(api.Failed, "cannot reach %s: %w", Redact(address), errors.Unwrap(err)).
			WithFix("check the address and the network; behind a proxy, set HTTPS_PROXY"))
	}
	body.body, response.Body = response.Body, body
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		body.Close()
		return nil, &StatusError{URL: Redact(address), Code: response.StatusCode}
	}
	return response, nil
}

// watchedBody cancels its request when a read gets no bytes for stall.
type watchedBody struct {
	body   io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  time.Duration
	timer  *time.Timer
}

func (b *watchedBody) Read(data []byte) (int, error) {
	b.timer.Reset(b.stall)
	n, err := b.body.Read(data)
	b.timer.Stop() // time spent writing to a slow disk does not count
	return n, cmp.Or(context.Cause(b.ctx), err)
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.body.Close()
}

func (b *watchedBody) stop() {
	b.timer.Stop()
	b.cancel(nil)
}
