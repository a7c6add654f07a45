package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tart-remote/internal/tools"
	"tart-remote/pkg/api"
)

// call is one use of a tool, and the result that it builds up.
type call struct {
	*server
	tool    string
	request *mcp.CallToolRequest
	target  api.Target
	began   time.Time
	// journal is the call's own, or that of the job which it waits for.
	journal atomic.Pointer[journal]

	lines   []string
	picture *api.Picture
}

func (c *call) machine() api.Machine { return c.host.Machine(c.target) }

func (c *call) say(format string, args ...any) {
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
}

func (c *call) sayWarnings(warnings []api.Event) {
	for _, warning := range warnings {
		warning.Fix = tools.Reword(warning.Fix, c.tool)
		c.say("Warning: %s", warning)
	}
}

// answer runs a tool, sends its progress, and builds its result.
func (c *call) answer(ctx context.Context, run func(context.Context) error) *mcp.CallToolResult {
	c.began = time.Now()
	c.journal.Store(new(journal))
	ctx, cancel := context.WithCancel(api.WithReporter(ctx, c.journal.Load().note))
	defer context.AfterFunc(c.life, cancel)()
	var progress sync.WaitGroup
	progress.Go(func() { c.sendProgress(ctx) })

	err := c.target.VM.Check()
	if err == nil {
		err = run(ctx)
	}
	cancel()
	progress.Wait()

	if errors.Is(err, errRootsNeeded) {
		return askForRoots()
	}
	c.collect(func(j *job) bool { return j.tool != c.tool })
	c.sayWarnings(c.journal.Load().takeWarnings())
	if err != nil {
		c.say("%s", explain(err, c.tool, c.lastScale()))
	}
	result := &mcp.CallToolResult{IsError: err != nil}
	result.Content = append(result.Content, &mcp.TextContent{Text: cut(strings.Join(c.lines, "\n"))})
	if c.picture != nil {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/" + string(c.picture.Format), Data: c.picture.Data})
	}
	return result
}

// sendProgress sends the latest progress each second, if the client asked for it.
func (c *call) sendProgress(ctx context.Context) {
	token := c.request.Params.GetProgressToken()
	if token == nil {
		return
	}
	for ticks, count := time.Tick(time.Second), 1.0; ; count++ {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			// A client that has gone cancels the call.
			_ = c.request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: count, Message: c.journal.Load().latest(),
			})
		}
	}
}

// explain says what failed and what to do next, in the model's pixels. The API's
// fixes are written for the command line, and some would have the model use --force.
func explain(err error, tool string, s scale) string {
	failure := api.AsError(err)
	next := failure.Fix
	switch {
	case failure.Kind == api.NotRunning:
		next = "call vm_up to start the VM, or vm_list to see the VMs and snapshots that exist"
	case failure.Kind == api.Refused:
		next = "if a person has control, try again later; if the host is full or the machine is in use, call vm_up with queue; " +
			"if the VM is someone else's, leave it and call vm_up with a new name"
	case next != "":
		next = tools.Reword(next, tool)
	case failure.Kind == api.Usage:
		next = "correct the arguments and call again"
	case failure.Kind == api.TimedOut && tool == "act":
		next = "look at the screenshot, or call elements, to see what the app shows"
	default:
		next = "look with screenshot or vm_list before trying again; if it persists, ask the user to run `tart-remote doctor`"
	}
	if tool == "vm_up" && failure.Kind == api.Usage && strings.Contains(" "+failure.Message, " --") {
		next += "; a setting with -- is a flag of this server, which only the user can change"
	}
	if failure.Point != nil && failure.Kind != api.Usage && s != (scale{}) {
		failure.Message += fmt.Sprintf(" (at %s)", s.pixel(*failure.Point))
	}
	return fmt.Sprintf("Error: %s\nNext: %s", failure.DescribeWith(s.candidate), next)
}

// follow makes a job's journal the call's own.
func (c *call) follow(j *journal) {
	for _, warning := range c.journal.Swap(j).takeWarnings() {
		j.note(warning)
	}
}

// journal keeps what long work has reported.
type journal struct {
	mu       sync.Mutex
	last     api.Event
	warnings []api.Event
}

func (j *journal) note(event api.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if event.Warning {
		j.warnings = append(j.warnings, event)
	} else {
		j.last = event
	}
}

func (j *journal) latest() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.last.Total > 0:
		return fmt.Sprintf("%s, %d%%", j.last.Message, 100*j.last.Done/j.last.Total)
	case j.last.IsProgress():
		return fmt.Sprintf("%s, %d MB", j.last.Message, j.last.Done/1e6)
	case j.last.Message == "":
		return "working"
	}
	return j.last.Message
}

func (j *journal) takeWarnings() []api.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	warnings := j.warnings
	j.warnings = nil
	return warnings
}
