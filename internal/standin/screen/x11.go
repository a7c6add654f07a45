package screen

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"net"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"tart-remote/internal/standin/tool"
)

// xServer is a connection to the guest's Xvfb. The display is the top left of its screen.
type xServer struct {
	conn *xgb.Conn
	root xproto.Window
	gc   xproto.Gcontext
}

// maxRequest is how many bytes of pixels fit in one request.
const maxRequest = 250_000

func startX(size image.Point) (*xServer, error) {
	// Its one socket is an abstract one, which the guest's network namespace keeps private.
	xvfb := tool.Linux("Xvfb", ":0", "-displayfd", "1", "-screen", "0", fmt.Sprintf("%dx%dx24", size.X, size.Y),
		"-nolock", "-nolisten", "unix", "-listen", "local", "-ac", "-noreset", "-nocursor", "-s", "0", "-extension", "GLX", "-fp", "built-ins")
	xvfb.Stderr = nil
	ready, err := xvfb.StdoutPipe()
	if err := cmp.Or(err, xvfb.Start()); err != nil {
		return nil, err
	}
	if _, err := fmt.Fscanln(ready, new(string)); err != nil {
		return nil, fmt.Errorf("starting Xvfb: %w", cmp.Or(xvfb.Wait(), err))
	}
	x, err := dialX()
	if err != nil {
		return nil, err
	}
	if x.gc, err = xproto.NewGcontextId(x.conn); err != nil {
		return nil, err
	}
	return x, cmp.Or(xtest.Init(x.conn), xproto.CreateGCChecked(x.conn, x.gc, xproto.Drawable(x.root), 0, nil).Check())
}

func dialX() (*xServer, error) {
	xgb.Logger.SetOutput(io.Discard) // it reports that there is no .Xauthority
	socket, err := net.Dial("unix", "@/tmp/.X11-unix/X0")
	if err != nil {
		return nil, err
	}
	conn, err := xgb.NewConnNet(socket)
	if err != nil {
		return nil, err
	}
	return &xServer{conn: conn, root: xproto.Setup(conn).DefaultScreen(conn).Root}, nil
}

// movePointer returns where the pointer has ended up.
func (x *xServer) movePointer(to image.Point) (image.Point, error) {
	xtest.FakeInput(x.conn, xproto.MotionNotify, 0, 0, x.root, int16(to.X), int16(to.Y), 0)
	pointer, err := xproto.QueryPointer(x.conn, x.root).Reply()
	if err != nil {
		return image.Point{}, err
	}
	return image.Pt(int(pointer.RootX), int(pointer.RootY)), nil
}

// show puts part of a picture on the screen.
func (x *xServer) show(picture *image.RGBA, part image.Rectangle) error {
	var rows []byte
	for y, top := part.Min.Y, part.Min.Y; y < part.Max.Y; y++ {
		rows = append(rows, picture.Pix[picture.PixOffset(part.Min.X, y):][:4*part.Dx()]...)
		if len(rows)+4*part.Dx() > maxRequest || y == part.Max.Y-1 {
			xproto.PutImage(x.conn, xproto.ImageFormatZPixmap, xproto.Drawable(x.root), x.gc,
				uint16(part.Dx()), uint16(y+1-top), int16(part.Min.X), int16(top), 0, 24, swapRedAndBlue(rows))
			rows, top = rows[:0], y+1
		}
	}
	_, err := xproto.GetInputFocus(x.conn).Reply() // a round trip: all is drawn
	return err
}

// Grab reads a rectangle of pixels from this guest's X server.
func Grab(part image.Rectangle) (*image.RGBA, error) {
	x, err := dialX()
	if err != nil {
		return nil, err
	}
	defer x.conn.Close()
	reply, err := xproto.GetImage(x.conn, xproto.ImageFormatZPixmap, xproto.Drawable(x.root),
		int16(part.Min.X), int16(part.Min.Y), uint16(part.Dx()), uint16(part.Dy()), ^uint32(0)).Reply()
	if err != nil {
		return nil, err
	}
	return &image.RGBA{Pix: swapRedAndBlue(reply.Data), Stride: 4 * part.Dx(), Rect: image.Rectangle{Max: part.Size()}}, nil
}

// swapRedAndBlue converts between Go's pixels and X's, in place.
func swapRedAndBlue(pixels []byte) []byte {
	for i := 0; i+3 < len(pixels); i += 4 {
		pixels[i], pixels[i+2], pixels[i+3] = pixels[i+2], pixels[i], 0xff
	}
	return pixels
}
