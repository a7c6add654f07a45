package selftest

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/pages"
	"tart-remote/pkg/api"
)

// noopHost is a host and a VM whose every call succeeds, and does nothing.
type noopHost struct {
	api.Host
	machine
}

type machine = api.Machine

func (p noopHost) Machine(api.Target) api.Machine { return p }

func (noopHost) Up(context.Context, api.UpRequest) (api.Status, error) { return api.Status{}, nil }
func (noopHost) Status(context.Context, api.Name) (api.Status, error) {
	return api.Status{Exists: true, Settings: api.Settings{CacheDir: api.DefaultCacheDir}}, nil
}
func (noopHost) Delete(context.Context, api.Target) error                   { return nil }
func (noopHost) SaveSnapshot(context.Context, api.SnapshotRequest) error    { return nil }
func (noopHost) RestoreSnapshot(context.Context, api.SnapshotRequest) error { return nil }
func (noopHost) DeleteSnapshot(context.Context, api.SnapshotRequest) error  { return nil }
func (noopHost) ListSnapshots(context.Context) ([]api.Snapshot, error)      { return nil, nil }
func (noopHost) CacheStatus(context.Context, string) (api.CacheStatus, error) {
	return api.CacheStatus{IDEs: []string{"IntelliJ IDEA.app"}}, nil
}
func (noopHost) Doctor(context.Context, api.DoctorRequest) (api.Diagnosis, error) {
	return api.Diagnosis{}, nil
}

func (noopHost) Forward(context.Context, uint16, io.Reader, io.Writer) error { return nil }
func (noopHost) Push(context.Context, string, io.Reader) error               { return nil }
func (noopHost) Pull(context.Context, string, io.Writer) error               { return nil }
func (noopHost) Provision(context.Context, api.ProvisionRequest) error       { return nil }
func (noopHost) SetPermission(context.Context, api.PermissionChange) error   { return nil }
func (noopHost) Open(context.Context, api.OpenRequest) error                 { return nil }
func (noopHost) StartIDE(context.Context, api.IDELaunch) error               { return nil }
func (noopHost) StartRecording(context.Context) error                        { return nil }
func (noopHost) StopRecording(context.Context, api.VideoOutput) error        { return nil }
func (noopHost) StartTrace(context.Context) error                            { return nil }
func (noopHost) EndTrace(context.Context, api.TracePosition) error           { return nil }
func (noopHost) ReadTrace(context.Context, api.TracePosition, func(api.TraceEntry) error) (api.TracePosition, error) {
	return api.TracePosition{}, nil
}

func (noopHost) Clipboard(context.Context) (string, error) { return "", nil }
func (noopHost) Text(context.Context, api.TextQuery) (api.WindowText, error) {
	return api.WindowText{}, nil
}
func (noopHost) Elements(context.Context, api.ElementQuery) (api.Listing, error) {
	return api.Listing{}, nil
}

func (noopHost) NextView(context.Context, api.ViewRequest) (api.View, error) {
	return api.View{Picture: *stillPicture()}, nil
}

func (noopHost) Perform(_ context.Context, _ api.Batch, done func(api.Outcome) error) error {
	return done(api.Outcome{Picture: stillPicture()})
}

// Exec finds perl, and else prints what passes for pointer counts, a program's path and xev's first event.
func (noopHost) Exec(_ context.Context, command api.Command, stdio api.Stdio) (int, error) {
	if slices.Contains(command.Argv, noProgram("perl")) {
		return 0, nil
	}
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
			r := &run{host: noopHost{}, os: os, backend: backend, bare: map[api.DriverName]image.Image{}}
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

// heldHost has the machine attached under another name.
type heldHost struct{ noopHost }

func (heldHost) Up(context.Context, api.UpRequest) (api.Status, error) {
	return api.Status{}, api.Errorf(api.Refused, "spare is in use").WithFix("take the machine over with --force")
}

func TestAMachineInUseIsFreedByACommandOtherThanSelftest(t *testing.T) {
	r := &run{host: heldHost{}}
	r.Up.Settings.SSH = "spare"
	row := r.try(t.Context(), check{try: r.boot})
	assert.Equal(t, "spare is in use", row.Detail)
	assert.Contains(t, row.Fix, "`tart-remote vm-down --vm NAME`")
	assert.Contains(t, row.Fix, "`tart-remote with --ssh spare --force -- true`")
}

func TestAnInterruptedRowHasNotFailed(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	r := &run{}
	row := r.try(ctx, check{try: func(context.Context) (string, error) {
		interrupt(errors.New("stopped by a signal"))
		return "", io.ErrUnexpectedEOF
	}})
	assert.Equal(t, Skipped, row.Result)
	assert.Equal(t, "stopped by a signal", row.Detail)
}

func TestThePageCountsEveryRowAndShowsFailuresFirst(t *testing.T) {
	r := &run{passed: map[string]bool{}}
	r.tryAll(t.Context(), []check{
		{name: "first", try: func(context.Context) (string, error) { return "", needsHypervisor }},
		{name: "second", try: func(context.Context) (string, error) { return "", io.ErrUnexpectedEOF }},
	})
	folder := t.TempDir()
	_, err := pages.PrepareReport(folder)
	require.NoError(t, err)
	file, err := pages.WriteReport(folder, r.report.Results())
	require.NoError(t, err)
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)1 failed, 1 skipped.*2 tests in.*unexpected EOF.*`+string(needsHypervisor), string(page))
}
