package main

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/agent"
	"tart-remote/internal/script"
	"tart-remote/internal/webview"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

func portFlag() cli.Flag {
	return withDefault(textFlag("port", "with --web: listen on this `PORT` of 127.0.0.1"), "a free one")
}

func checkPortHasWeb(line sortedWords) error {
	if line.has("port") && !line.has("web") {
		return api.Errorf(api.Usage, "--port needs --web")
	}
	return nil
}

func parsePort(c *cli.Context, port *int) error { return parseFlag(c, "port", port, between(0, 65535)) }

// webViewJob serves the page until it is interrupted.
type webViewJob struct {
	port     int
	readOnly bool
	// isNamed says that the user has named the VM, and does not mean to pick one from the page's list.
	isNamed bool
}

func (j webViewJob) run(ctx context.Context, s *session) error {
	status, err := s.host().Status(ctx, s.target.VM) // which also asks for any password
	switch {
	case err != nil:
		return err
	case j.isNamed && !status.Exists:
		return status.ErrNotRunning()
	case j.isNamed:
		if err := s.target.MayUse(status.VM, status.Owner); err != nil {
			return err
		}
	}
	server, err := s.serveWebView(ctx, s.target, j.port, j.readOnly)
	if err != nil {
		return err
	}
	defer server.Close()
	page := struct {
		URL string `json:"url"`
	}{server.URL()}
	if err := report(s, page, func(w io.Writer) error { return printLine(w, page.URL) }); err != nil {
		return err
	}
	api.Logf(ctx, "open that address in a browser, and share it with nobody who may not use the VM; Ctrl-C ends it")
	<-ctx.Done()
	return context.Cause(ctx)
}

func (s *session) serveWebView(ctx context.Context, target api.Target, port int, readOnly bool) (*webview.Server, error) {
	var parsing sync.Mutex // the library of the command line keeps global state
	return webview.Start(ctx, webview.Options{
		Host: s.unpromptedHost(), HostName: s.hostName, Target: target, Runs: agent.StoreIn(s.stateDir), ReadOnly: readOnly, Port: port,
		ParseLocator: func(text string) (api.Locator, error) {
			parsing.Lock()
			defer parsing.Unlock()
			return parseTypedLocator(text)
		},
	})
}

// parseTypedLocator takes a locator's flags, a step's whole command, or else a label as it stands.
func parseTypedLocator(text string) (api.Locator, error) {
	if text = strings.TrimSpace(text); !strings.Contains(" "+text, " --") && !strings.HasPrefix(text, "@e") {
		return api.Locator{Label: text}, checkHasLocator(api.Locator{Label: text})
	}
	var words []string
	for line, err := range script.Lines(text) {
		if err != nil {
			return api.Locator{}, err
		}
		words = append(words, withoutPrompt(line).Texts()...)
	}
	if name, _ := takeCommandName(words[:min(len(words), 1)]); name == "" || strings.HasPrefix(name, "@") {
		words = append([]string{"get"}, words...)
	}
	parsed, err := parseCommandLine(words)
	if err != nil {
		return api.Locator{}, api.Errorf(api.Usage, "%w", err).WithFix("write it as in: --text 'Save As' --role button")
	}
	job, _ := parsed.job.(stepJob)
	locator := steps.LocatorOf(job.step)
	locator.Timeout = 0
	return locator, checkHasLocator(locator)
}

func checkHasLocator(locator api.Locator) error {
	if !locator.IsSet() {
		return api.Errorf(api.Usage, "that names no control").WithFix("give a label, or any of --text, --contains, --role and --id")
	}
	return nil
}
