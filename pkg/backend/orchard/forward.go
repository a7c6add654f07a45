package orchard

import (
	"context"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/guest"
)

// forwardQuery has the controller try for 7 seconds: after its restart, a worker takes up to 5 to come back.
const forwardQuery = "/port-forward?port=22&wait=7"

// Connect implements backend.Backend. The address is the VM's name, which `orchard ssh vm`
// takes: its IP address means something only on its worker.
func (b Backend) Connect(_ context.Context, spec backend.Spec) (guest.Endpoint, error) {
	dial := func(ctx context.Context) (conn net.Conn, err error) {
		var last error
		err = b.retry(ctx, func() error {
			if conn, err = b.forward(ctx, spec); ctx.Err() == nil {
				last = err
			}
			return err
		})
		if err != nil && last != nil { // which says more than that the time is up
			err = last
		}
		return conn, err
	}
	return guest.Endpoint{
		Address: string(spec.Name), Dialers: []guest.Dialer{{Name: string(Name), Dial: dial}}, LogIn: guest.WithPassword(spec.User, spec.Password),
		Fix: "see `tart-remote ls`; after a restart of the controller, the next command connects again",
	}, nil
}

// forward connects to the guest's SSH port.
func (b Backend) forward(ctx context.Context, spec backend.Spec) (net.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestLimit, b.errSilent())
	defer cancel()
	req, err := b.newRequest(ctx, http.MethodGet, vmPath(spec.Name)+forwardQuery, nil)
	if err != nil {
		return nil, err
	}
	socket, resp, err := websocket.Dial(ctx, req.URL.String(), &websocket.DialOptions{HTTPClient: b.http, HTTPHeader: req.Header}) //nolint:bodyclose // the library does
	switch {
	case resp == nil:
		return nil, b.errUnreachable(ctx, err)
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, b.errOf(resp)
	case err != nil:
		return nil, b.explainNoForward(ctx, spec, resp)
	}
	// The forward went by name. If that is this VM's even now, the password goes to no other.
	if v, err := b.vmOf(ctx, spec); err != nil || v.state() != api.Running {
		_ = socket.CloseNow()
		if err == nil {
			err = b.errEnded(ctx, spec.Name, v)
		}
		return nil, err
	}
	return forwarded{websocket.NetConn(context.WithoutCancel(ctx), socket, websocket.MessageBinary), socket}, nil
}

// explainNoForward looks further, since a closed port and a dead worker both give an empty 500.
func (b Backend) explainNoForward(ctx context.Context, spec backend.Spec, resp *http.Response) error {
	v, err := b.vmOf(ctx, spec)
	switch {
	case err != nil:
		return err
	case v.state() != api.Running && v.state() != api.Pending:
		return b.errEnded(ctx, spec.Name, v)
	case resp.StatusCode < http.StatusInternalServerError && v.state() == api.Running:
		return api.Errorf(api.Failed, "%s answers a port-forward with %s", &b.url, resp.Status).WithFix("have any proxy before the controller pass WebSockets on")
	}
	workers, _ := b.workers(ctx)
	if silence := (survey{workers: workers, now: b.now()}).whyWaiting(v); silence != "" {
		return api.Errorf(api.Failed, "%s", silence).AsLost()
	}
	return api.Errorf(api.Failed, "the guest's port 22 is closed, or the worker %s does not answer", v.Worker).AsLost()
}

// forwarded closes at once. The library would wait for an answer, which a dead controller never gives.
type forwarded struct {
	net.Conn
	socket *websocket.Conn
}

func (f forwarded) Close() error { return f.socket.CloseNow() }
