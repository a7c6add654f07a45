package selftest

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/api"
)

// pretender is a host and a VM whose every call succeeds, and does nothing.
type pretender struct {
	api.Host
	machine
}

type machine = api.Machine

func (p pretender) Machine(api.Target) api.Machine { return p }

func (pretender) Up(context.Context, api.UpRequest) (api.Status, error) { return api.Status{}, nil }
func (pretender) Status(context.Context, api.Name) (api.Status, error) {
	return api.Status{Exists: true}, nil
}
func (pretender) Delete(context.Context, api.Target) error                   { return nil }
func (pretender) SaveSnapshot(context.Context, api.SnapshotRequest) error    { return nil }
func (pretender) RestoreSnapshot(context.Context, api.SnapshotRequest) error { return nil }
func (pretender) DeleteSnapshot(context.Context, api.SnapshotRequest) error  { return nil }
func (pretender) ListSnapshots(context.Context) ([]api.Snapshot, error)      { return nil, nil }
func (pretender) CacheStatus(context.Context, string) (api.CacheStatus, error) {
	return api.CacheStatus{IDEs: []string{"IntelliJ IDEA.app"}}, nil
}
func (pretender) Doctor(context.Context, api.DoctorRequest) (api.Diagnosis, error) {
	return api.Diagnosis{}, nil
}

func (pretender) Forward(context.Context, uint16, io.Reader, io.Writer) error   { return nil }
func (pretender) Push(context.Context, string, io.Reader) error                 { return nil }
func (pretender) Pull(context.Context, string, io.Writer) error                 { return nil }
func (pretender) Provision(context.Context, api.ProvisionRequest) error         { return nil }
func (pretender) SetPermission(context.Context, api.PermissionChange) error     { return nil }
func (pretender) Open(context.Context, string) error                            { return nil }
func (pretender) StartIDE(context.Context, api.IDELaunch) error                 { return nil }
func (pretender) StartRecording(context.Context) error                          { return nil }
func (pretender) StopRecording(context.Context, api.Container, io.Writer) error { return nil }
func (pretender) StartTrace(context.Context) error                              { return nil }
func (pretender) EndTrace(context.Context) error                                { return nil }
func (pretender) ReadTrace(context.Context, func(api.TraceEntry) error) error   { return nil }
func (pretender) Clipboard(context.Context) (string, error)                     { return "", nil }
func (pretender) Text(context.Context) (api.WindowText, error)                  { return api.WindowText{}, nil }
func (pretender) Elements(context.Context, api.ElementQuery) (api.Listing, error) {
	return api.Listing{}, nil
}

func (pretender) NextView(context.Context, api.ViewRequest) (api.View, error) {
	return api.View{Picture: *stillPicture()}, nil
}

func (pretender) Perform(_ context.Context, _ api.Batch, done func(api.Outcome) error) error {
	return done(api.Outcome{Picture: stillPicture()})
}

// Exec prints what passes for a tally, a program's path and xev's first event.
func (pretender) Exec(_ context.Context, _ api.Command, stdio api.Stdio) (int, error) {
	_, err := io.WriteString(stdio.Out, `{"said": "Expose event"}`)
	return 0, err
}

func stillPicture() *api.Picture {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, 8, 8)))
	return &api.Picture{Data: data.Bytes(), Screen: api.Size{Width: 8, Height: 8}}
}

func TestNoCheckTakesACallsSuccessForProof(t *testing.T) {
	for os, backend := range map[api.OS]api.Backend{api.Darwin: api.Tart, api.Linux: api.QEMU} {
		synctest.Test(t, func(t *testing.T) {
			r := &run{host: pretender{}, os: os, backend: backend}
			r.LogOut = func(context.Context) error { return nil }
			var unfailed []string

			for _, c := range slices.Concat(r.hostChecks(), r.desktopChecks(), r.laterChecks(), []check{{name: "vm-gc", try: r.cleanUp}}) {
				c.needs = ""
				if row := r.try(t.Context(), c); row.Result != Failed {
					unfailed = append(unfailed, row.Check+" "+string(row.Result))
				} else {
					assert.Contains(t, strings.Join(row.Transcript, "\n"), "$ tart-remote ", row.Check)
				}
			}

			assert.Equal(t, map[api.OS][]string{
				api.Darwin: {"doctor pass"},
				api.Linux:  {"doctor pass", "cache share skip", "unicode: console skip", "permission skip", "start-ide skip"},
			}[os], unfailed)
		})
	}
}
