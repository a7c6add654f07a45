package viewer

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
)

// guest is an 800x600 screen of four coloured quarters, and a log of its input.
type guest struct {
	api.Machine

	mu         sync.Mutex
	changed    chan struct{}
	version    uint64
	corner     color.RGBA // the top left quarter
	controller api.ViewerID
	failure    func() error
	served     int
	steps      []api.Step
}

var (
	red, green  = color.RGBA{255, 0, 0, 255}, color.RGBA{0, 255, 0, 255}
	blue, white = color.RGBA{0, 0, 255, 255}, color.RGBA{255, 255, 255, 255}
)

func (g *guest) change(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
	g.version++
	close(g.changed)
	g.changed = make(chan struct{})
}

func read[T any](g *guest, value *T) T {
	g.mu.Lock()
	defer g.mu.Unlock()
	return *value
}

func (g *guest) NextView(ctx context.Context, req api.ViewRequest) (api.View, error) {
	for changed := read(g, &g.changed); read(g, &g.version) == req.After; changed = read(g, &g.changed) {
		select {
		case <-changed:
		case <-ctx.Done():
			return api.View{}, ctx.Err()
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failure != nil {
		return api.View{}, g.failure()
	}
	g.served++
	screen := api.Size{Width: 800, Height: 600}
	size := picture.Fit(screen, req.Fit)
	img := image.NewRGBA(image.Rect(0, 0, size.Width, size.Height))
	half := img.Rect.Max.Add(image.Pt(1, 1)).Div(2)
	for i, fill := range []color.RGBA{g.corner, green, blue, white} {
		draw.Draw(img, image.Rectangle{Max: half}.Add(times(half, image.Pt(i%2, i/2))), image.NewUniform(fill), image.Point{}, draw.Src)
	}
	var data bytes.Buffer
	err := png.Encode(&data, img)
	if req.Format == api.JPEG {
		data.Reset()
		err = jpeg.Encode(&data, img, nil)
	}
	return api.View{Version: g.version, Controller: g.controller, Picture: api.Picture{Format: req.Format, Data: data.Bytes(), Size: size, Screen: screen}}, err
}

func (g *guest) Perform(_ context.Context, batch api.Batch, _ func(api.Outcome) error) error {
	if read(g, &g.controller) == "someone-else" {
		return api.Errorf(api.Refused, "a person has \x1b]0;title\acontrol")
	}
	g.change(func() { g.steps, g.controller = append(g.steps, batch.Steps...), batch.Viewer })
	return nil
}

func (g *guest) Attend(ctx context.Context, viewer api.ViewerID) error {
	<-ctx.Done()
	g.change(func() {
		if g.controller == viewer {
			g.controller = ""
		}
	})
	return nil
}

// rig is a viewer on a real pseudo-terminal of 100x31 cells, whose other end
// answers queries from a table.
type rig struct {
	*guest
	t           *testing.T
	master, tty *os.File
	cooked      *term.State
	cancel      context.CancelFunc
	ended       chan error

	// While stall is locked, the terminal takes nothing in.
	stall    sync.Mutex
	outputMu sync.Mutex
	output   strings.Builder
}

func plainTerminal() map[string]string {
	return map[string]string{ansi.RequestPrimaryDeviceAttributes: "\x1b[?62c"}
}

func start(t *testing.T, answers map[string]string, options Options) *rig {
	t.Helper()
	master, tty, err := pty.Open()
	require.NoError(t, err)
	require.NoError(t, pty.Setsize(master, &pty.Winsize{Cols: 100, Rows: 31}))
	r := &rig{guest: &guest{changed: make(chan struct{}), version: 1, corner: red}, t: t, master: master, tty: tty, ended: make(chan error, 1)}
	r.cooked, err = term.GetState(int(tty.Fd()))
	require.NoError(t, err)
	go r.answer(answers)

	options.VM, options.In, options.Out = "demo", tty, tty
	if options.Getenv == nil {
		options.Getenv = func(string) string { return "" }
	}
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.ended <- Run(ctx, r.guest, options) })
	t.Cleanup(func() { running.Wait(); master.Close(); tty.Close() })
	r.await("agents have control")
	return r
}

func (r *rig) answer(answers map[string]string) {
	var pending []byte
	for buffer := make([]byte, 1<<16); ; {
		n, err := r.master.Read(buffer)
		if err != nil {
			return
		}
		r.outputMu.Lock()
		r.output.Write(buffer[:n])
		r.outputMu.Unlock()
		for pending = append(pending, buffer[:n]...); len(pending) > 0; {
			sequence, _, used, state := ansi.DecodeSequence(pending, ansi.NormalState, nil)
			if state != ansi.NormalState || used == len(pending)-1 && pending[used] == ansi.ESC {
				break
			}
			r.stall.Lock()
			if reply, asked := answers[string(sequence)]; asked {
				_, _ = r.master.WriteString(reply)
			}
			r.stall.Unlock()
			pending = pending[used:]
		}
	}
}

func (r *rig) written() string {
	r.outputMu.Lock()
	defer r.outputMu.Unlock()
	return r.output.String()
}

func (r *rig) await(text string) {
	r.t.Helper()
	testkit.Eventually(r.t, "the terminal gets "+text, func() bool { return strings.Contains(r.written(), text) })
}

func (r *rig) input(text string) {
	r.t.Helper()
	_, err := r.master.WriteString(text)
	require.NoError(r.t, err)
}

// leave returns all the steps that the guest got.
func (r *rig) leave() []api.Step {
	r.t.Helper()
	r.input("\x1d")
	require.NoError(r.t, <-r.ended)
	return read(r.guest, &r.steps)
}
