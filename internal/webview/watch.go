package webview

import (
	"context"
	"encoding/binary"
	"reflect"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/errgroup"

	"tart-remote/internal/script"
	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// longestRetryPause is for a host that cannot be reached, which may ban whoever keeps trying.
	longestRetryPause = 15 * time.Second
	followEvery       = 200 * time.Millisecond
)

// watchGuest sends frames and activity, and starts again after each outage.
func (t *tab) watchGuest(ctx context.Context) {
	var told outage
	for pause := takeover.RetryPause; ; {
		group, watching := errgroup.WithContext(ctx)
		group.Go(func() error { return t.sendFrames(watching) })
		group.Go(func() error {
			return t.machine.WatchActivity(watching, func(news []api.Activity) error {
				shown := make([]activity, len(news))
				for i, a := range news {
					shown[i] = activityOf(a)
				}
				t.send(ctx, event{Activities: shown})
				return nil
			})
		})
		err := group.Wait()
		if t.isOut.Store(true); t.shown.Swap(nil) != nil {
			told, pause = outage{}, takeover.RetryPause
		}
		failure := *problemOf(err)
		if api.AsError(err).Unanswered { // whose own words are about an action
			failure = problem{Message: "the other side has hung up or fallen silent"}
		}
		if failure != told.problem {
			told = outage{t.causeOf(ctx, err), failure}
			t.send(ctx, event{Outage: &told})
		}
		if wait.Sleep(ctx, pause) != nil {
			return
		}
		if told.Cause == linkLost {
			pause = min(2*pause, longestRetryPause)
		}
	}
}

func (t *tab) causeOf(ctx context.Context, err error) outageCause {
	switch {
	case api.NotRunning.Is(err):
		return vmStopped
	case api.Refused.Is(err):
		return vmRefused
	case api.AsError(err).Unanswered:
		return linkLost
	}
	if _, err := t.server.Host.Status(ctx, t.target.VM); err != nil {
		return linkLost
	}
	return screenFailed
}

// sendFrames asks for the next view only once the page has drawn the last, so a slow link drops frames.
func (t *tab) sendFrames(ctx context.Context) error {
	// A write that is cancelled would close the connection.
	writing := context.WithoutCancel(ctx)
	for last := (api.View{}); ; {
		view, err := t.machine.NextView(ctx, api.ViewRequest{After: last.Version, Patch: true})
		if err != nil {
			return err
		}
		t.shown.Store(&scene{view.Picture.Screen, view.Controller})
		t.isOut.Store(false)
		if last.Version == 0 || view.Controller != last.Controller {
			t.send(writing, event{Control: t.nameController(view.Controller)})
		}
		if last = view; len(view.Picture.Data) == 0 {
			continue
		}
		if err := t.conn.Write(writing, websocket.MessageBinary, encodeFrame(view)); err != nil {
			return err
		}
		select {
		case <-t.drawn:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// encodeFrame gives the screen's width and height and the patch's x and y, each in four bytes, and then the patch.
func encodeFrame(view api.View) (frame []byte) {
	for _, number := range []int{view.Picture.Screen.Width, view.Picture.Screen.Height, view.Origin.X, view.Origin.Y} {
		frame = binary.BigEndian.AppendUint32(frame, uint32(number))
	}
	return append(frame, view.Picture.Data...)
}

func (t *tab) nameController(viewer api.ViewerID) controller {
	switch {
	case viewer == "":
		return byAgents
	case t.person.Is(viewer):
		return byYou
	}
	return byOther
}

func activityOf(a api.Activity) activity {
	shown := activity{ID: a.ID, Command: a.Caller.Command, PID: a.Caller.PID, Line: script.Join(a.Words...), Began: a.Began, Marks: a.Marks}
	if !a.Ended.IsZero() {
		shown.Milliseconds = new(a.Ended.Sub(a.Began).Milliseconds())
	}
	if a.Failure != nil {
		shown.Failure, shown.NeedsApproval = problemOf(a.Failure), a.Failure.Kind == api.Paused
	}
	return shown
}

// followState sends the run, the script and whether input is behind, as each changes.
// It returns with ctx, or after a last look once the server is ending.
func (t *tab) followState(ctx context.Context) {
	runs := t.server.Runs.Watch(t.server.HostName, t.target)
	var told *runState
	for version, isBehind, isLast := -1, false, false; ; {
		if t.sender.IsBehind() != isBehind {
			isBehind = !isBehind
			t.send(ctx, event{Behind: &isBehind})
		}
		if now := (&runState{runs.Latest(ctx)}); !reflect.DeepEqual(now, told) {
			told = now
			t.shownRun.Store(now.Report)
			t.send(ctx, event{Run: now})
		}
		if now := t.recorder.Version(); now != version {
			version = now
			t.send(ctx, event{Script: new(t.recorder.Script())})
		}
		if isLast {
			return
		}
		select {
		case <-time.After(followEvery):
		case <-t.server.ending:
			isLast = true
		case <-ctx.Done():
			return
		}
	}
}
