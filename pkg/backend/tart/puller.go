package tart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wait"
	"tart-remote/pkg/wire"
)

// PullCommand is the hidden command that calls RunPuller.
const PullCommand = "pull-image"

const (
	// firstCallerLimit ends a puller whose starter was killed before it called.
	firstCallerLimit = 10 * time.Second
	statusEvery      = 200 * time.Millisecond
	// leaveGrace lets a puller notice a caller that has just been interrupted.
	leaveGrace = time.Second
)

// puller serves the callers who wait for one image. It stores no outcome, so a failure
// reaches those who wait for it and nobody later.
type puller struct {
	h       *Hypervisor
	ref     reference
	partial partial
	stop    context.CancelCauseFunc
	// started closes once there is a starter, and ended once there is an outcome.
	started, ended chan struct{}

	mu sync.Mutex
	// starter is the first caller. The pull has its login and runs in its session.
	starter *joinRequest
	waiters []*joinRequest
	status  pullStatus
	outcome error
	// othersMayDoBetter says that the outcome may be due to the starter's login or session.
	othersMayDoBetter bool
}

// cancelled is the outcome of a pull that a caller has ended.
type cancelled struct{ error }

// RunPuller is the body of an image's puller process.
func RunPuller(ctx context.Context, socket, home, image string) error {
	listener, release, err := daemon.Listen(socket)
	if errors.Is(err, lock.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer daemon.KeepAwake(os.Getpid())()
	_ = os.Setenv("TART_HOME", home) // a relative one would mean another folder here
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &puller{h: &Hypervisor{home: home}, stop: stop, started: make(chan struct{}), ended: make(chan struct{})}
	p.ref, _ = parseReference(image)
	p.partial = p.h.partialOf(p.ref)
	p.status = p.partial.status()

	mux := http.NewServeMux()
	callJoinPull.Handle(mux, p.join)
	callCancelPull.Handle(mux, p.cancel)
	callPullStatus.Handle(mux, func(context.Context, api.None) (pullStatus, error) { return p.currentStatus(), nil })
	server := wire.NewServer(mux)
	go func() { _ = server.Serve(listener) }() // until the listener is closed

	select {
	case <-p.started:
		err = p.pull(ctx)
	case <-time.After(firstCallerLimit):
	}
	_ = listener.Close()
	release()
	p.end(err)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstCallerLimit)
	defer cancel()
	_ = server.Shutdown(ctx) // the callers get their answers
	return err
}

func (p *puller) end(outcome error) {
	_, badLogin := errors.AsType[loginError](outcome)
	_, wasCancelled := errors.AsType[cancelled](outcome)
	orphaned := p.onlyOthersWait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outcome, p.othersMayDoBetter = outcome, outcome != nil && !wasCancelled && (badLogin || orphaned)
	close(p.ended)
}

// onlyOthersWait says that the starter's session may have ended, and with it the access to
// the keychain and the local network, while a caller with a live one is at hand.
func (p *puller) onlyOthersWait() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiters) > 0 && !slices.Contains(p.waiters, p.starter)
}

func (p *puller) currentStatus() pullStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status
}

func (p *puller) update(change func(*pullStatus)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.status)
}

// enter is not ok once the pull has ended.
func (p *puller) enter(caller *joinRequest) (isStarter, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.ended:
		return false, false
	default:
	}
	p.waiters = append(p.waiters, caller)
	if p.starter == nil {
		p.starter = caller
		close(p.started)
	}
	return p.starter == caller, true
}

func (p *puller) leave(caller *joinRequest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiters = slices.DeleteFunc(p.waiters, func(w *joinRequest) bool { return w == caller })
}

// join reports each change of the status until the pull ends.
func (p *puller) join(ctx context.Context, caller joinRequest) (joinResult, error) {
	isStarter, ok := p.enter(&caller)
	if !ok {
		return joinResult{StartAnother: true}, nil
	}
	defer p.leave(&caller)

	goesOn := fmt.Sprintf("the pull goes on in the background: the same command joins it again, and %s ends it", cancelCommand(p.ref))
	report := func(event api.Event) {
		event.IfInterrupted = goesOn
		api.Report(ctx, event)
	}
	work, shown := "pulling "+p.ref.String(), pullStatus{} // the pull may have met a delay before its starter is greeted
	greeting := work
	if !isStarter {
		shown = p.currentStatus()
		greeting = fmt.Sprintf("joining the pull of %s (%s)", p.ref, shown)
	}
	// Said at the start too, since a caller that is killed says nothing.
	report(api.Event{Message: greeting, Fix: "if you interrupt this, " + goesOn})
	for {
		select {
		case <-ctx.Done():
			return joinResult{}, context.Cause(ctx)
		case <-p.ended:
			if p.othersMayDoBetter && !isStarter {
				return joinResult{StartAnother: true}, nil
			}
			if p.outcome == nil {
				api.Logf(ctx, "pulled %s", p.ref)
			}
			return joinResult{}, p.outcome
		case <-time.After(statusEvery):
		}
		status := p.currentStatus()
		switch {
		case status == shown:
		case status.Delay != "":
			report(api.Event{Message: fmt.Sprintf("%s: %s", work, status)})
		case status.Size > 0:
			report(api.Event{Message: work, Done: status.Size * status.Percent / 100, Total: status.Size})
		}
		shown = status
	}
}

func (p *puller) cancel(ctx context.Context, caller api.Target) (api.None, error) {
	grace, stop := context.WithTimeout(ctx, leaveGrace)
	defer stop()
	var other string
	if wait.Poll(grace, pollEvery, func() (bool, error) {
		other = p.otherWaiter(caller.Owner)
		return other == "" || caller.Force, nil
	}) != nil {
		return api.None{}, api.Errorf(api.Refused, "%s is waiting for the pull of %s", other, p.ref).
			WithFix("if that command is yours, end it first; and if you must, give --force")
	}
	p.stop(cancelled{api.Errorf(api.Failed, "the pull of %s was cancelled by %s", p.ref, cmp.Or(caller.Owner, "another command"))})
	<-p.ended
	return api.None{}, nil
}

// otherWaiter names a waiter who is not known to be this owner, if there is one.
func (p *puller) otherWaiter(owner api.Owner) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, waiter := range p.waiters {
		if waiter.Owner == "" || !waiter.Owner.Is(owner) {
			return string(cmp.Or(waiter.Owner, "a command with no owner"))
		}
	}
	return ""
}
