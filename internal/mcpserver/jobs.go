package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"tart-remote/pkg/api"
)

// task is work that may take longer than a client waits for a call.
type task struct {
	// doing completes "the VM is still …", and tells one task from another.
	doing string
	// run returns what to tell the model.
	run func(context.Context) (string, error)
}

// job is a task under way, or one whose result nobody has fetched.
type job struct {
	tool, doing string
	journal     journal
	cancel      context.CancelFunc
	done        chan struct{}
	report      string
	err         error
}

// jobs holds at most one job for each VM, by Name.Key.
type jobs struct {
	running sync.WaitGroup
	mu      sync.Mutex
	byVM    map[string]*job
}

// await runs a task, or joins it if an earlier call began it. When patience runs
// out the task goes on; when the call is cancelled it stops.
func (c *call) await(ctx context.Context, t task) error {
	vm := c.target.VM
	j := c.jobs.join(c.life, vm, c.request.Params.Name, t)
	if j.doing != t.doing {
		return api.Errorf(api.Failed, "%s is still %s", vm, j.doing).
			WithFix("repeat that call of %s to wait for it, or call vm_down to give it up", j.tool)
	}
	c.follow(&j.journal)
	select {
	case <-j.done:
		c.jobs.forget(vm, j)
		if j.err == nil {
			c.say("%s", j.report)
		}
		return j.err
	case <-ctx.Done():
		j.cancel()
		<-j.done
		c.jobs.forget(vm, j)
		return ctx.Err()
	case <-time.After(c.options.Patience - time.Since(c.began)):
		c.say("%s is still %s (%s). Call %s again with the same arguments to go on waiting.", vm, j.doing, j.journal.latest(), j.tool)
		return nil
	}
}

// join returns the VM's job, starting t if there is none to wait for.
func (js *jobs) join(life context.Context, vm api.Name, tool string, t task) *job {
	js.mu.Lock()
	defer js.mu.Unlock()
	if j := js.byVM[vm.Key()]; j != nil && (j.doing == t.doing || !j.finished()) {
		return j
	}
	j := &job{tool: tool, doing: t.doing, done: make(chan struct{})}
	ctx, cancel := context.WithCancel(api.WithReporter(life, j.journal.note))
	j.cancel = cancel
	js.byVM[vm.Key()] = j
	js.running.Go(func() {
		defer close(j.done)
		defer cancel()
		j.report, j.err = t.run(ctx)
	})
	return j
}

// abandon stops the VM's job, unless it is the tool's own.
func (js *jobs) abandon(vm api.Name, tool string) {
	js.mu.Lock()
	j := js.byVM[vm.Key()]
	js.mu.Unlock()
	if j != nil && j.tool != tool {
		j.cancel()
		<-j.done
	}
}

// forgetOthers drops a result that the model has moved on from, and returns its
// failure. Kept, it would be given to a later call that asks for the same anew.
func (js *jobs) forgetOthers(vm api.Name, tool string) error {
	js.mu.Lock()
	defer js.mu.Unlock()
	j := js.byVM[vm.Key()]
	if j == nil || j.tool == tool || !j.finished() {
		return nil
	}
	delete(js.byVM, vm.Key())
	if j.err != nil {
		return fmt.Errorf("the earlier call of %s failed: %w", j.tool, j.err)
	}
	return nil
}

func (js *jobs) forget(vm api.Name, j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.byVM[vm.Key()] == j {
		delete(js.byVM, vm.Key())
	}
}

func (j *job) finished() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}
