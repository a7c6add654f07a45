package evidence

import (
	"context"
	"fmt"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

const (
	// readLimit is for the screenshot, for the logs, and for all of the listings that a failure needs.
	readLimit = 20 * time.Second
	// scrolledLimit is for the listing that adds what is out of view.
	scrolledLimit = 2 * time.Second
)

// Collected is evidence that has not been saved yet. It holds no secret.
type Collected struct {
	// Screen is a PNG, or nil.
	Screen         *api.Picture
	Elements, Logs string
	Mismatch       api.Mismatch
	// Exposure includes what the failure's screen showed.
	Exposure Exposure
	Missing  []string

	secrets Secrets
	// source is how the front window was read.
	source api.Source
}

// Request is what is known of a failure.
type Request struct {
	// Mismatch is nil unless a picture did not match.
	Mismatch *api.Mismatch
	Secrets  Secrets
	// Exposure is that of the steps that passed. WasTyping says that the failed one may have entered some of a secret.
	Exposure  Exposure
	WasTyping bool
}

// Collect reads the desktop after a failure.
func Collect(ctx context.Context, desktop api.Desktop, req Request) *Collected {
	c := &Collected{secrets: req.Secrets, Exposure: req.Exposure}
	if req.Mismatch != nil {
		c.Mismatch = *req.Mismatch
	}
	var err error
	if c.Screen, err = Screenshot(ctx, desktop, api.PNG); err != nil {
		c.Miss("no screenshot: %v", err)
	}
	wasUp := !api.NotRunning.Is(err)
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var r reading
	r.windows, r.windowsErr = list(ctx, desktop, api.ElementQuery{Windows: true}, readLimit)
	r.front, r.frontErr = list(ctx, desktop, api.ElementQuery{}, readLimit)
	c.source = r.front.Source
	if req.WasTyping && !hasFocusedPassword(r.front) {
		c.Exposure = max(c.Exposure, Unknown)
	}
	if req.Secrets.AnyEntered() {
		c.blackOutSecrets(ctx, desktop, r)
	}
	if r.frontErr == nil && r.front.Source == api.FromTree {
		if all, err := list(ctx, desktop, api.ElementQuery{All: true}, scrolledLimit); err == nil && !all.Cut {
			r.front = all
		}
	}
	if wasUp { // or else the missing screenshot says it all
		c.describe(r)
	}
	return c
}

// HideError is that of Secrets, but also finds a secret that OCR has misread in a candidate.
func (c *Collected) HideError(err error) *api.Error { return c.secrets.hideError(err, c.source) }

// Screenshot takes a picture of the whole screen, within a time limit.
func Screenshot(ctx context.Context, desktop api.Desktop, format api.Format) (picture *api.Picture, err error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	err = desktop.Perform(ctx, api.Batch{Steps: []api.Step{{Screenshot: &api.Screenshot{Format: format}}}}, func(outcome api.Outcome) error {
		picture = outcome.Picture
		return nil
	})
	return picture, err
}

// AddLogs reads the VM's logs, which outlast the guest.
func (c *Collected) AddLogs(ctx context.Context, host api.Host, target api.Target) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	logs, err := host.Logs(ctx, target)
	if err != nil {
		c.Miss("no logs: %v", err)
	}
	c.Logs = c.secrets.Hide(FormatLogs(logs))
}

// FormatLogs puts each log under its name.
func FormatLogs(logs []api.Log) string {
	sections := make([]string, len(logs))
	for i, log := range logs {
		sections[i] = fmt.Sprintf("== %s ==\n%s", log.Name, log.Text)
	}
	return strings.Join(sections, "\n\n")
}

// Miss notes what could not be had, and why.
func (c *Collected) Miss(format string, args ...any) {
	c.Missing = append(c.Missing, c.secrets.Hide(fmt.Sprintf(format, args...)))
}

// reading is the windows, and the front one's controls.
type reading struct {
	windows, front       api.Listing
	windowsErr, frontErr error
}

// list drops the call's warnings, which would stand before the failure and are not about it.
func list(ctx context.Context, desktop api.Desktop, query api.ElementQuery, limit time.Duration) (api.Listing, error) {
	ctx, cancel := context.WithTimeout(api.WithReporter(ctx, func(api.Event) {}), limit)
	defer cancel()
	return desktop.Elements(ctx, query)
}

func (c *Collected) describe(r reading) {
	if r.frontErr != nil {
		c.Miss("no list of controls: %v", r.frontErr)
	}
	var sections []string
	if r.windowsErr == nil {
		sections = append(sections, c.section("Windows, the front one first", r.windows))
	} else if r.frontErr == nil && r.front.Source == api.FromTree {
		c.Miss("no list of windows: %v", r.windowsErr)
	}
	if r.frontErr == nil {
		sections = append(sections, c.section("Controls of the front window", r.front))
	}
	c.Elements = strings.Join(sections, "\n\n")
}

func (c *Collected) section(title string, listing api.Listing) string {
	if listing.Source == api.FromOCR {
		title += ", read by OCR"
	}
	if listing.Cut {
		title += ", incomplete"
	}
	lines := []string{"== " + title + " =="}
	for _, element := range c.secrets.hideElements(listing.Elements, listing.Source) {
		lines = append(lines, element.String())
	}
	return strings.Join(lines, "\n")
}
