package selftest

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"tart-remote/pkg/api"
)

// pointerCounts is what the guest's own window system has seen of the pointer.
type pointerCounts struct {
	api.Point
	// Left, Middle and Right count presses, and Drags moves with the left button down.
	Left, Middle, Right, Drags int
}

// pointerReader reads the counts.
type pointerReader func() (pointerCounts, error)

// pointer acts within xev's window on Linux, and on the wallpaper on macOS.
func (r *run) pointer(ctx context.Context, driver api.DriverName) (string, error) {
	poll, stop, err := r.watchPointer(ctx)
	if err != nil {
		return "", err
	}
	defer stop()
	before, err := poll()
	if err != nil {
		return "", err
	}
	want := before
	// The points keep clear of the widgets at the left of a macOS desktop.
	at := func(n int) api.Point { return api.Point{X: 580 + 23*n, Y: 290 + 17*n} }
	for n, move := range []struct {
		step    api.Step
		counter *int
		presses int
	}{
		{api.Step{Move: new(at(0))}, &want.Left, 0},
		{api.Step{Click: &api.Click{At: at(1), Count: 2}}, &want.Left, 2},
		{api.Step{Drag: &api.Drag{From: at(6), To: at(2)}}, &want.Left, 1},
		{api.Step{Click: &api.Click{At: at(3), Button: api.Middle}}, &want.Middle, 1},
		{api.Step{Click: &api.Click{At: at(4), Button: api.Right}}, &want.Right, 1},
	} {
		if err := r.performAll(ctx, driver, move.step); err != nil {
			return "", err
		}
		want.Point = at(n)
		*move.counter += move.presses
		err := eventually(ctx, func() (string, error) {
			got, err := poll()
			want.Drags = got.Drags
			if move.step.Drag != nil {
				want.Drags = max(got.Drags, before.Drags+1)
			}
			return differs("the pointer, as the guest saw it,", got.since(before), want.since(before)), err
		})
		if err != nil {
			return "", err
		}
	}
	// The right click may have opened a menu.
	return "a move, a double click, a drag and each button arrived at their points",
		r.performAll(ctx, "", api.Step{Keys: []api.Stroke{{Kind: api.KeyTap, Key: "esc"}}})
}

func (t pointerCounts) since(before pointerCounts) string {
	return fmt.Sprintf("at %s after %d left, %d middle and %d right presses and %d drag events",
		t.Point, t.Left-before.Left, t.Middle-before.Middle, t.Right-before.Right, t.Drags-before.Drags)
}

// countScript asks WindowServer, by CGEventType, for its counts in this login session.
const countScript = `ObjC.import("CoreGraphics");
/** @param {number} type */
const count = type => Number($.CGEventSourceCounterForEventType(0, type));
const at = $.CGEventGetLocation($.CGEventCreate(null));
JSON.stringify({x: Math.round(at.x), y: Math.round(at.y), Left: count(1), Right: count(3), Drags: count(6), Middle: count(25)});`

func (r *run) watchPointer(ctx context.Context) (poll pointerReader, stop func(), err error) {
	if r.os != api.Darwin {
		return r.watchWithXev(ctx)
	}
	return func() (seen pointerCounts, err error) {
		answer, err := r.shell(ctx, `osascript -l JavaScript -e "$1"`, countScript)
		if err == nil {
			err = json.Unmarshal([]byte(answer), &seen)
		}
		return seen, err
	}, func() {}, nil
}

func (r *run) watchWithXev(ctx context.Context) (poll pointerReader, stop func(), err error) {
	if found, err := r.shell(ctx, "command -v xev || true"); err != nil {
		return nil, nil, err
	} else if found == "" {
		return nil, nil, notApplicable("the guest has no xev, of x11-utils, to see the pointer with")
	}
	argv := []string{"xev", "-geometry", "280x280+500+200", "-event", "mouse", "-event", "expose"}
	r.command(append([]string{"exec", "--"}, argv...)...)
	ctx, cancel := context.WithCancel(ctx)
	events, ended := &xevLog{}, make(chan struct{})
	go func() {
		defer close(ended)
		// It ends by being cancelled. Anything else shows as silence, or in its output.
		_, _ = r.machine().Exec(ctx, api.Command{Argv: argv}, api.Stdio{Out: events, Err: events})
	}()
	stop = func() { cancel(); <-ended }
	err = eventually(ctx, func() (string, error) {
		if output := events.String(); !strings.Contains(output, "Expose event") {
			return fmt.Sprintf("xev has shown no window: %.300q", output), nil
		}
		return "", nil
	})
	if err != nil {
		stop()
		return nil, nil, err
	}
	return func() (pointerCounts, error) { return countXevEvents(events.String()), nil }, stop, nil
}

// xevLog is xev's output, which is read while it is written.
type xevLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *xevLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(data)
}

func (l *xevLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

var xevEvent = regexp.MustCompile(`(\w+) event,.*\n.*root:\((\d+),(\d+)\),\n\s*(?:state (0x\w+), (?:button (\d+),)?)?`)

func countXevEvents(log string) pointerCounts {
	const leftDown = 0x100
	var seen pointerCounts
	for _, event := range xevEvent.FindAllStringSubmatch(log, -1) {
		seen.X, _ = strconv.Atoi(event[2])
		seen.Y, _ = strconv.Atoi(event[3])
		state, _ := strconv.ParseUint(event[4], 0, 32)
		switch kind := event[1] + event[5]; {
		case kind == "ButtonPress1":
			seen.Left++
		case kind == "ButtonPress2":
			seen.Middle++
		case kind == "ButtonPress3":
			seen.Right++
		case kind == "MotionNotify" && state&leftDown != 0:
			seen.Drags++
		}
	}
	return seen
}
