package viewer

import (
	"bytes"
	"context"
	"image"
	"os"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// frameTimeout is how long a terminal gets to process a frame.
	frameTimeout = 30 * time.Second
	// A view that fails is asked for again, as links and supervisors come back.
	maxRetries = 10
	noticeTime = 8 * time.Second
)

// display keeps the terminal showing the guest's screen and the status line.
type display struct {
	machine  api.Viewing
	terminal *terminal
	status   status
	graphics Graphics
	// pixelMouse says that the mouse reports pixels, not cells.
	pixelMouse bool
	resized    <-chan os.Signal
	notices    <-chan string

	// shown is what the person sees, and so what their input is aimed at.
	shown atomic.Pointer[scene]

	window  window
	view    api.View
	painter painter
	drawn   string // the status line
}

// scene is what input needs to know of the display.
type scene struct {
	layout     layout
	controller api.ViewerID
}

type fetched struct {
	view       api.View
	err, crash error
}

// run requests the next view only once the terminal has processed the last one,
// so frames never queue up on a slow connection.
func (d *display) run(ctx context.Context) error {
	for failures := 0; ctx.Err() == nil; {
		next, err := d.await(ctx)
		switch {
		case err != nil || ctx.Err() != nil:
		case next == nil:
			err = d.measure(ctx)
		case next.err == nil:
			if failures > 0 {
				failures, d.status.notice = 0, ""
			}
			err = d.draw(ctx, next.view)
		case failures == maxRetries || api.NotRunning.Is(next.err) || api.Refused.Is(next.err):
			err = next.err
		default:
			failures++
			d.view.Version, d.status.notice = 0, next.err.Error()
			err = d.drawStatus()
			_ = wait.Sleep(ctx, takeover.RetryPause) // the loop ends with ctx
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// await returns the next view, or nil once the window has changed its size.
func (d *display) await(ctx context.Context) (*fetched, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := d.graphics.request(d.room(), d.window.cell)
	request.After = d.view.Version
	result := make(chan *fetched, 1)
	go func() {
		var next fetched
		next.crash = recovering(func() error {
			next.view, next.err = d.machine.NextView(ctx, request)
			return nil
		})()
		result <- &next
	}()
	for {
		select {
		case next := <-result:
			return next, next.crash
		case <-d.resized:
			return nil, nil
		case <-ctx.Done():
			return nil, nil
		case notice := <-d.notices:
			d.status.notice, d.status.expiry = notice, time.After(noticeTime)
		case <-d.status.expiry:
			d.status.notice = ""
		}
		if err := d.drawStatus(); err != nil {
			return nil, err
		}
	}
}

// measure starts afresh in a window whose size, or font, has changed.
func (d *display) measure(ctx context.Context) (err error) {
	questions := askCellSize
	if d.graphics == Sixel {
		questions += askSixelLimit // it is at most the window's size
	}
	if err := d.send(ctx, questions); err != nil {
		return err
	}
	d.view, d.painter = api.View{}, nil
	d.window, err = d.terminal.window()
	return err
}

// room is the cells that the picture may take.
func (d *display) room() image.Point {
	room := d.window.cells.Sub(image.Pt(0, 1))
	if d.graphics == Sixel {
		room.Y-- // a sixel that touches the last row scrolls the screen
		if limit := d.terminal.capabilities().sixelLimit; limit != (image.Point{}) {
			room = image.Pt(min(room.X, limit.X/d.window.cell.X), min(room.Y, limit.Y/d.window.cell.Y))
		}
	}
	return image.Pt(max(room.X, 1), max(room.Y, 1))
}

func (d *display) draw(ctx context.Context, view api.View) error {
	room := d.room()
	where := place(view.Picture.Screen, room, d.window.cell)
	where.area = where.area.Add(image.Pt((d.window.cells.X-room.X)/2, 0))
	where.pixelMouse = d.pixelMouse
	frame := ""
	if d.painter == nil || view.Picture.Screen != d.view.Picture.Screen {
		frame, d.painter, d.drawn, d.view = d.graphics.erase(), d.graphics.painter(), "", api.View{}
	}
	if !bytes.Equal(view.Picture.Data, d.view.Picture.Data) {
		painted, err := d.painter.paint(view.Picture, where)
		if err != nil {
			return err
		}
		frame += painted
	}
	d.view, d.status.controller = view, view.Controller
	d.shown.Store(&scene{layout: where, controller: view.Controller})
	if frame += d.changedStatus(); frame == "" {
		return nil
	}
	return d.send(ctx, ansi.SetModeSynchronizedOutput+frame+ansi.ResetModeSynchronizedOutput)
}

// send writes text and waits until the terminal has processed it.
func (d *display) send(ctx context.Context, text string) error {
	if err := d.terminal.write(text); err != nil || !d.terminal.capabilities().answers {
		return err
	}
	return d.terminal.sync(ctx, frameTimeout)
}

func (d *display) drawStatus() error { return d.terminal.write(d.changedStatus()) }

func (d *display) changedStatus() string {
	line := d.status.line(d.window.cells.X)
	if line == d.drawn {
		return ""
	}
	d.drawn = line
	return moveTo(image.Pt(0, d.window.cells.Y-1)) + line
}
