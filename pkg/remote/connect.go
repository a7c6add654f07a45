package remote

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/sshclient"
	"tart-remote/pkg/wire"
)

// buildsFolder is where a host keeps callers' builds, below its home folder.
// Each is in a folder named after its hash.
const buildsFolder = ".tart-remote/builds"

// probeScript prints the platform, and then the builds that the host has.
const probeScript = `uname -sm; for build in "$HOME/$1"/*/tart-remote; do [ ! -x "$build" ] || echo "${build#"$HOME"/}"; done`

//go:embed upload.sh
var uploadScript string

// connection carries calls to `serve` on the host, until it breaks.
type connection struct {
	calls *http.ClientConn
	pacer *pacer
}

// connect logs in, pushes this build if the host lacks it, and starts it, all
// in one SSH session.
func connect(ctx context.Context, login sshclient.Request, timer *silenceTimer) (*connection, error) {
	pipe, err := sshclient.Shell(ctx, login)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, pipe.Close)()
	c, err := startServing(ctx, newShell(pipe), login.Host, timer)
	if err == nil {
		return c, nil
	}
	pipe.Close()
	if said := pipe.Stderr.String(); ctx.Err() != nil && said != "" {
		return nil, fmt.Errorf("%w, after it said: %s", context.Cause(ctx), said)
	}
	return nil, cmp.Or(context.Cause(ctx), err)
}

func startServing(ctx context.Context, sh *shell, host string, timer *silenceTimer) (*connection, error) {
	probe, err := sh.run(nil, probeScript, buildsFolder)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(probe, "\n")
	platform, err := api.ParsePlatform(lines[0])
	if err != nil {
		return nil, err
	}
	resume := timer.pause()
	build, err := builds.Read(ctx, platform)
	resume()
	if err != nil {
		return nil, err
	}
	program := buildsFolder + "/" + build.StoredName()
	if !slices.Contains(lines, program) {
		packed := build.Compressed()
		upload := &upload{ctx: ctx, work: "copying tart-remote to " + host, rest: packed, size: len(packed), moved: timer.renew}
		if _, err := sh.run(upload, uploadScript, program, strconv.Itoa(len(packed)), build.SHA256); err != nil {
			return nil, api.Errorf(api.Failed, "copying tart-remote to ~/%s failed: %w", buildsFolder, err).WithFix("check that the host's disk has room")
		}
		timer.renew()
	}
	conn, err := sh.serve(program)
	if err != nil {
		err = api.Errorf(api.Failed, "~/%s did not start: %w", program, err).WithFix("remove that file on the host, and it is pushed afresh")
		return nil, builds.ExplainStart(bytes.NewReader(build.Data), err)
	}
	return newConnection(ctx, conn)
}

func newConnection(ctx context.Context, conn net.Conn) (*connection, error) {
	paced := newPacer(conn)
	transport := wire.NewTransport(func(context.Context) (net.Conn, error) { return paced, nil })
	calls, err := transport.NewClientConn(context.WithoutCancel(ctx), "http", "peer:80")
	if err != nil {
		return nil, err
	}
	go func() {
		defer calls.Close()
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		receipts, out := io.Pipe()
		defer receipts.Close()
		go paced.sendReceipts(ctx, out)
		// This call lasts as long as the connection.
		_, _ = callReceipts.Pipe(ctx, wire.Client{Transport: calls}, api.None{}, api.Stdio{In: receipts, Out: paced.receipts()})
	}()
	return &connection{calls: calls, pacer: paced}, nil
}

// upload reads out bytes, and reports how far it has come.
type upload struct {
	ctx   context.Context
	work  string
	rest  []byte
	size  int
	moved func()
}

func (u *upload) Read(p []byte) (int, error) {
	if len(u.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, u.rest)
	u.rest = u.rest[n:]
	u.moved()
	api.Progress(u.ctx, u.work, int64(u.size-len(u.rest)), int64(u.size))
	return n, nil
}

// silenceLimit is how long a host may say nothing while the link connects.
const silenceLimit = 30 * time.Second

// silenceTimer ends a context once the host has been silent for too long.
type silenceTimer struct {
	timer *time.Timer
	end   func()
}

func withSilenceTimer(ctx context.Context) (context.Context, *silenceTimer) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(silenceLimit, func() {
		cancel(api.Errorf(api.TimedOut, "no answer in %s", silenceLimit).WithFix("check that the host is awake, and that its login script waits for no input"))
	})
	return ctx, &silenceTimer{timer: timer, end: func() { timer.Stop(); cancel(nil) }}
}

func (p *silenceTimer) renew() { p.timer.Reset(silenceLimit) }

// pause is for a wait that is not the host's fault.
func (p *silenceTimer) pause() (resume func()) {
	p.timer.Stop()
	return p.renew
}
