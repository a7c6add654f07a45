package orchard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	requestLimit = 10 * time.Second
	retryEvery   = 500 * time.Millisecond
	// A controller that has answered this process gets time to restart. One that has not may be a wrong address.
	restartPatience, firstPatience = time.Minute, 5 * time.Second

	// userAgent must not start with Orchard/0, which marks a worker.
	userAgent = "tart-remote"
)

var (
	errNotFound = errors.New("the cluster has no such thing")
	errExists   = errors.New("the name is taken")
)

// client calls a controller's REST API.
type client struct {
	login
	// loginErr is what every call returns if there is no login.
	loginErr error
	http     *http.Client

	mu sync.Mutex
	// skew is how far the controller's clock is ahead of ours, too little by up to a second.
	skew        time.Duration
	hasAnswered bool
	// outage is when the controller stopped answering, or zero.
	outage time.Time
	// recovered is when the last outage ended.
	recovered time.Time
}

func newClient(context string) *client {
	c := &client{}
	c.login, c.loginErr = readLogin(context)
	c.http = &http.Client{
		Transport:     &http.Transport{TLSClientConfig: c.tls, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c
}

// now is by the controller's clock, which is the one that all callers share.
func (c *client) now() time.Time { return time.Now().Round(0).Add(c.clockSkew()) }

func (c *client) clockSkew() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.skew
}

// newRequest takes a path below /v1, with its query.
func (c *client) newRequest(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	if c.loginErr != nil {
		return nil, c.loginErr
	}
	req, err := http.NewRequestWithContext(ctx, method, c.url.String()+"/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", userAgent)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.account != "" {
		req.SetBasicAuth(c.account, string(c.token))
	}
	return req, nil
}

// open makes one request, and returns the body of a successful answer.
func (c *client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.errUnreachable(ctx, err)
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, c.errOf(resp)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.outage.IsZero() {
		c.recovered = time.Now()
	}
	c.hasAnswered, c.outage = true, time.Time{}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		c.skew = time.Until(date)
	}
	return resp.Body, nil
}

// send makes one request, and returns its whole answer.
func (c *client) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestLimit, c.errSilent())
	defer cancel()
	answer, err := c.open(ctx, method, path, body)
	if errors.Is(err, errNotFound) {
		err = c.confirmNotFound(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	data, err := io.ReadAll(answer)
	if err != nil {
		return nil, c.errUnreachable(ctx, err)
	}
	return data, nil
}

const infoPath = "controller/info"

// confirmNotFound tells the controller's 404 from that of a proxy which has lost its route.
func (c *client) confirmNotFound(ctx context.Context) error {
	answer, err := c.open(ctx, http.MethodGet, infoPath, nil)
	switch {
	case err == nil:
		_, _ = io.Copy(io.Discard, answer) // so that the connection is used again
		return cmp.Or(answer.Close(), errNotFound)
	case errors.Is(err, errNotFound):
		return c.errDown(errors.New("what answers there does not know Orchard's API"))
	}
	return err
}

// call is send, repeated through a short outage.
func (c *client) call(ctx context.Context, method, path string, body []byte) (answer []byte, err error) {
	err = c.retry(ctx, func() error {
		answer, err = c.send(ctx, method, path, body)
		return err
	})
	return answer, err
}

func get[T any](ctx context.Context, c *client, path string) (value T, err error) {
	answer, err := c.call(ctx, http.MethodGet, path, nil)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(answer, &value); err != nil {
		return value, api.Errorf(api.Failed, "%s does not answer as an Orchard controller does: %w", &c.url, err).WithFix(addressFix)
	}
	return value, nil
}

func post[T any](ctx context.Context, c *client, path string, value T) error {
	body, err := json.Marshal(value)
	if err == nil {
		_, err = c.call(ctx, http.MethodPost, path, body)
	}
	return err
}

// retry counts an outage from its start, so that the clean-up after a failure does not wait again.
func (c *client) retry(ctx context.Context, try func() error) error {
	for first := time.Now(); ; {
		began := time.Now()
		err := try()
		// Its own limit is for one request that keeps failing among others that work.
		if !isOutage(err) || !c.mayComeBack(ctx, began) || time.Since(first) > restartPatience {
			return err
		}
		if err := wait.Sleep(ctx, retryEvery); err != nil {
			return err
		}
	}
}

func (c *client) mayComeBack(ctx context.Context, failedSince time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outage.IsZero() {
		if c.outage = failedSince; c.hasAnswered {
			api.Logf(ctx, "waiting for the Orchard controller, which has stopped answering")
		}
	}
	if c.hasAnswered {
		return time.Since(c.outage) < restartPatience
	}
	return time.Since(c.outage) < firstPatience
}

// hasJustRecovered is true while other callers may still be in a request that will get no answer.
func (c *client) hasJustRecovered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.recovered) < requestLimit+renewalGrace
}

// outage marks a failure that may pass by itself.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

func isOutage(err error) bool {
	_, is := errors.AsType[outage](err)
	return is
}

const addressFix = "check the address with `orchard context list`, and that the controller runs"

func (c *client) errDown(cause error) error {
	return api.Errorf(api.Failed, "cannot reach the Orchard controller at %s: %w", &c.url, outage{cause}).WithFix(addressFix).AsLost()
}

func (c *client) errSilent() error { return c.errDown(fmt.Errorf("no answer in %s", requestLimit)) }

// errUnreachable explains a request that got no whole answer.
func (c *client) errUnreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
		return c.errDown(err)
	}
	if c.tls == nil {
		return api.Errorf(api.Failed, "the certificate of %s is not one that this machine trusts: %w", &c.url, err).
			WithFix("to pin it, %s, or copy ~/.orchard/orchard.yml from a machine that has", logInFix)
	}
	return api.Errorf(api.Failed, "the certificate of %s is not the one that the Orchard context pins: %w", &c.url, err).
		WithFix("check the address; if the controller has a new certificate, log in again with `orchard context create --force ADDRESS`")
}

// errOf explains an answer that is no success.
func (c *client) errOf(resp *http.Response) error {
	var refusal struct {
		Message string `json:"message"`
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<10))
	_ = json.Unmarshal(body, &refusal) // many have no message
	message := c.token.Hide(strings.TrimSpace(refusal.Message))
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized && message != "":
		return api.Errorf(api.Failed, "the Orchard service account %q lacks a role: %s", c.account, message).
			WithFix("use an account that has the roles compute:read and compute:write")
	case status == http.StatusUnauthorized:
		return api.Errorf(api.Failed, "the Orchard controller at %s refused the name or the token of the service account %q", &c.url, c.account).
			WithFix("log in again with `orchard context create --force ADDRESS`, or correct %s and %s", AccountVariable, TokenVariable)
	case status == http.StatusNotFound:
		return errNotFound
	case status == http.StatusConflict:
		return errExists
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return c.errDown(fmt.Errorf("it answers %s", resp.Status))
	}
	return api.Errorf(api.Failed, "the Orchard controller at %s refused the request: %s", &c.url, cmp.Or(message, resp.Status))
}
