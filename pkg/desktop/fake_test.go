package desktop_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/keys"
)

// guest is what the fake drivers share: a screen, a tree, and a log of the input that arrived.
type guest struct {
	mu       sync.Mutex
	began    time.Time
	size     api.Size
	scale    int
	paint    func(img *image.RGBA, elapsed time.Duration)
	tree     func(elapsed time.Duration) []desktop.Node
	lines    func(elapsed time.Duration) []desktop.Line
	ocrError error
	cut      bool
	unread   []desktop.Unread
	app      *app
	queries  []desktop.Query
	log      []string
	captures int
	readings int
}

func (g *guest) with(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func (g *guest) arrived() (log []string) {
	g.with(func() { log = slices.Clone(g.log) })
	return log
}

func (g *guest) shows(nodes ...desktop.Node) {
	g.with(func() { g.tree = func(time.Duration) []desktop.Node { return nodes } })
}

func (g *guest) Read(context.Context, *image.RGBA) (lines []desktop.Line, err error) {
	g.with(func() {
		if g.readings++; g.lines != nil {
			lines = g.lines(time.Since(g.began))
		}
		err = g.ocrError
	})
	return lines, err
}

// console is a driver with a screen, a pointer and keys. A character takes 10 ms.
type console struct {
	*guest
	name              api.DriverName
	unproven, failure error
	refuse            func(api.Step) error
	proofTakes        time.Duration
	proofs            int
	// lacks is an ability whose proof fails.
	lacks api.Ability
}

// helper adds a tree and a clipboard.
type helper struct {
	*console
	clipboard string
}

func (c *console) Name() api.DriverName { return c.name }
func (c *console) Close() error         { return nil }

func (c *console) Prove(ctx context.Context, ability api.Ability) (err error) {
	if ability == c.lacks {
		return api.Errorf(api.Failed, "no %s here", ability)
	}
	var takes time.Duration
	c.with(func() { c.proofs++; takes, err = c.proofTakes, c.unproven })
	select {
	case <-time.After(takes):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *console) Refuse(step api.Step) (err error) {
	c.with(func() {
		if c.refuse != nil {
			err = c.refuse(step)
		}
	})
	return err
}

func (c *console) Size(context.Context) (api.Size, error) { return c.size, nil }

func (c *console) Capture(_ context.Context, region *api.Rect) (desktop.Frame, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.captures++
	img := image.NewRGBA(image.Rect(0, 0, c.size.Width*c.scale, c.size.Height*c.scale))
	fill(img, img.Rect, 255)
	if c.paint != nil {
		c.paint(img, time.Since(c.began))
	}
	if region != nil {
		part := image.NewRGBA(image.Rect(0, 0, region.Width*c.scale, region.Height*c.scale))
		draw.Draw(part, part.Rect, img, image.Pt(region.X, region.Y).Mul(c.scale), draw.Src)
		img = part
	}
	return desktop.Frame{Image: img, Screen: c.size}, c.failure
}

func fill(img *image.RGBA, area image.Rectangle, shade uint8) {
	draw.Draw(img, area, image.NewUniform(color.Gray{Y: shade}), image.Point{}, draw.Src)
}

func (c *console) send(format string, args ...any) (err error) {
	c.with(func() { c.log, err = append(c.log, string(c.name)+" "+fmt.Sprintf(format, args...)), c.failure })
	return err
}

func (c *console) Move(_ context.Context, to api.Point) error { return c.send("move %s", to) }
func (c *console) Drag(_ context.Context, d api.Drag) error {
	return c.send("drag %s %s", d.From, d.To)
}

func (c *console) Click(_ context.Context, click api.Click) error {
	if c.app != nil {
		c.app.click(click.At)
	}
	return c.send("click %s %s %d", click.At, click.Button, click.Count)
}

func (c *console) Scroll(_ context.Context, s api.Scroll) error {
	return c.send("scroll %s %d", s.Direction, s.Notches)
}

func (c *console) Press(_ context.Context, strokes []api.Stroke) error {
	if c.app != nil {
		c.app.key(keys.Format(strokes))
	}
	return c.send("key %s", keys.Format(strokes))
}

func (c *console) Type(ctx context.Context, typing api.Typing) error {
	if c.app != nil {
		c.app.insert(typing.Text)
	}
	for _, character := range typing.Text {
		if err := c.send("%q", character); err != nil {
			return err
		}
		if time.Sleep(10 * time.Millisecond); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (h *helper) ReadClipboard(context.Context) (string, error) { return h.clipboard, nil }

func (h *helper) WriteClipboard(_ context.Context, text string) error {
	h.clipboard = text
	return nil
}

type recorder struct {
	*guest
	rolling, kept bool
}

func (r *recorder) Start(context.Context, time.Duration) error {
	r.with(func() { r.rolling, r.kept = true, true })
	return nil
}

func (r *recorder) Recording() (rolling bool) {
	r.with(func() { rolling = r.rolling })
	return rolling
}

func (r *recorder) Finish(_ context.Context, container api.Container, video io.Writer) error {
	r.with(func() { r.rolling = false })
	_, err := io.WriteString(video, string(container))
	return err
}

func (r *recorder) Discard(ctx context.Context) error {
	if ctx.Err() == nil {
		r.with(func() { r.rolling, r.kept = false, false })
	}
	return ctx.Err()
}

// rig is a desktop of 200x120 points with two drivers.
type rig struct {
	*desktop.Desktop
	*guest
	t        *testing.T
	config   desktop.Config
	helper   *helper
	console  *console
	recorder *recorder
}

// scenario runs a test on a fake clock.
func scenario(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g := &guest{began: time.Now(), size: api.Size{Width: 200, Height: 120}, scale: 1}
		r := &rig{guest: g, t: t, recorder: &recorder{guest: g}}
		r.helper = &helper{console: &console{guest: g, name: api.DriverHelper}}
		r.console = &console{guest: g, name: api.DriverConsole}
		r.config = desktop.Config{
			Drivers: []desktop.Driver{r.helper, r.console}, Reader: g, Recorder: r.recorder, RefsFile: filepath.Join(t.TempDir(), "refs"),
			Files: files{"tmp/photo.png": {}, "home/Documents/report.pdf": {}},
		}
		r.Desktop = desktop.New(r.config)
		test(t, r)
		require.NoError(t, r.Close())
		time.Sleep(time.Minute) // lets the viewers' last capture end
	})
}

func (r *rig) do(steps ...api.Step) error {
	return r.Perform(r.t.Context(), api.Batch{Steps: steps}, nil)
}

func (r *rig) outcome(step api.Step) (outcome api.Outcome) {
	r.t.Helper()
	require.NoError(r.t, r.Perform(r.t.Context(), api.Batch{Steps: []api.Step{step}}, func(o api.Outcome) error { outcome = o; return nil }))
	return outcome
}

func (r *rig) elapsed() time.Duration { return time.Since(r.began) }

// background starts work, and lets it run until it blocks.
func background(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	synctest.Wait()
	return result
}

func fails(t *testing.T, err error, kind api.Kind, text string) {
	t.Helper()
	require.Error(t, err)
	require.Contains(t, api.AsError(err).Describe(), text)
	require.Equal(t, kind, api.AsError(err).Kind, "%v", err)
}

func clickAt(x, y int) api.Step { return api.Step{Click: &api.Click{At: api.Point{X: x, Y: y}}} }
func clickOn(label string) api.Step {
	return api.Step{Click: &api.Click{Locator: api.Locator{Label: label}}}
}
func clickRef(ref api.Ref) api.Step {
	return api.Step{Click: &api.Click{Locator: api.Locator{Ref: ref}}}
}
func typing(text string) api.Step    { return api.Step{Type: &api.Typing{Text: text}} }
func waiting(wait api.Wait) api.Step { return api.Step{Wait: &wait} }

func shooting(shot api.Screenshot) api.Step { return api.Step{Screenshot: &shot} }

// node is a control of the front window, 20x10 points around its centre.
func node(role, label string, x, y int, states ...api.ElementState) desktop.Node {
	return desktop.Node{
		Element:  api.Element{Role: api.Role(role), Label: label, States: states, Frame: api.Rect{X: x - 10, Y: y - 5, Width: 20, Height: 10}},
		Identity: fmt.Sprint(role, label, x, y), Window: "front", InFrontWindow: true,
	}
}

func window(title string) desktop.Node {
	n := node("window", title, 0, 0)
	n.Frame = api.Rect{Width: 200, Height: 100}
	if title == "Editor" {
		n.Identity = n.Window
	}
	return n
}

// line is words of 20x10 pixels that start at a pixel.
func line(text string, x, y int) (l desktop.Line) {
	for i, word := range strings.Fields(text) {
		l.Words = append(l.Words, desktop.Word{Text: word, Frame: image.Rect(x+24*i, y, x+24*i+20, y+10)})
	}
	return l
}

func (g *guest) reads(lines ...desktop.Line) {
	g.with(func() {
		g.lines = func(time.Duration) []desktop.Line { return lines }
		shade := uint8(g.captures)
		g.paint = func(img *image.RGBA, _ time.Duration) { fill(img, image.Rect(0, 0, 1, 1), shade) }
	})
}
