package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

// countingVM notes each call, and fails those that are in failing. Its waits never end.
type countingVM struct {
	api.Machine
	calls   []string
	failing map[string]error
}

type countingHost struct {
	api.Host
	vm *countingVM
}

func (h countingHost) Machine(api.Target) api.Machine { return h.vm }

func (h countingHost) Logs(context.Context, api.Target) ([]api.Log, error) {
	return []api.Log{{Name: "supervisor.log", Text: "unlocked with keychain-pw"}}, h.vm.call("logs")
}

func (v *countingVM) call(name string) error {
	v.calls = append(v.calls, name)
	return v.failing[name]
}

func (v *countingVM) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	if err := v.call("perform"); err != nil {
		return err
	}
	for _, step := range batch.Steps {
		var outcome api.Outcome
		if step.Wait != nil {
			<-ctx.Done()
			return ctx.Err()
		}
		if batch.Illustrate || step.Screenshot != nil {
			outcome.Picture = &api.Picture{Data: []byte("picture")}
		}
		if err := done(outcome); err != nil {
			return err
		}
	}
	return nil
}

func (v *countingVM) Elements(context.Context, api.ElementQuery) (api.Listing, error) {
	return api.Listing{}, v.call("elements")
}

func (v *countingVM) Exec(context.Context, api.Command, api.Stdio) (int, error) {
	return 1, v.call("exec")
}

func (v *countingVM) StartRecording(context.Context) error   { return v.call("start") }
func (v *countingVM) DiscardRecording(context.Context) error { return v.call("discard") }

func (v *countingVM) StopRecording(context.Context, api.VideoOutput) error { return v.call("stop") }

// play returns the attempt, and the names of the files that it has left.
func (v *countingVM) play(ctx context.Context, t *testing.T, script string, o playOptions) (results.Attempt, []string) {
	t.Helper()
	s := &session{
		streams: streams{in: strings.NewReader(script), out: io.Discard, err: io.Discard}, keychainPassword: "keychain-pw",
		host: func() api.Host { return countingHost{vm: v} },
	}
	loader := &scriptLoader{secrets: secretVariables{}}
	commands, err := loader.load(t.Context(), s, "")
	require.NoError(t, err)
	dir := filepath.Join(t.TempDir(), "out")
	o.secrets, o.evidencePrefix = loader.secrets, filepath.Join(dir, "f")
	attempt := playScript(ctx, s, commands, o)
	var names []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return attempt, names
}

func TestAScriptThatPassesCostsNoMoreCallsAndKeepsLittle(t *testing.T) {
	for _, c := range []struct {
		options playOptions
		calls   string
	}{
		{playOptions{}, "perform"},
		{playOptions{stepPictures: true, record: true}, "elements start perform elements perform discard"},
	} {
		t.Setenv("TOKEN", "a secret")
		vm := &countingVM{}
		attempt, files := vm.play(t.Context(), t, "key a\ntype --secret-env TOKEN\nkey b", c.options)
		assert.Equal(t, c.calls, strings.Join(vm.calls, " "))
		assert.Empty(t, files)
		assert.Nil(t, attempt.Failure)
		require.Len(t, attempt.Steps, 3)
		assert.Nil(t, attempt.Steps[0].Picture)
	}
}

func TestOnlyTheLatestStepsKeepTheirPicturesAndOutput(t *testing.T) {
	attempt, files := new(countingVM).play(t.Context(), t, strings.Repeat("click 1 2\n", maxDetailedSteps+2)+"guest false", playOptions{stepPictures: true})
	assert.Nil(t, attempt.Steps[1].Picture)
	assert.Equal(t, []api.Point{{X: 1, Y: 2}}, attempt.Steps[2].Picture.Marks)
	assert.Len(t, files, maxDetailedSteps+3)

	attempt, _ = new(countingVM).play(t.Context(), t, strings.Repeat("get --text a\n", maxDetailedSteps+1)+"guest false", playOptions{})
	assert.Equal(t, []string{"", "\n"}, []string{attempt.Steps[0].Output, attempt.Steps[1].Output})
}

func TestWhatAFailureLeavesDependsOnItsKind(t *testing.T) {
	all := []string{"f-elements.txt", "f.log", "f.png"}
	for kind, want := range map[api.Kind][]string{api.Usage: nil, api.Refused: nil, api.NotRunning: {"f.log"}} {
		vm := &countingVM{failing: map[string]error{"perform": api.Errorf(kind, "no"), "elements": api.Errorf(kind, "no")}}
		attempt, files := vm.play(t.Context(), t, "key a", playOptions{})
		assert.Equal(t, kind, attempt.Failure.Err.Kind)
		assert.Equal(t, want, files, kind)
	}

	attempt, files := new(countingVM).play(t.Context(), t, "key a\nwait --stable", playOptions{timeout: time.Millisecond})
	assert.Equal(t, "the test did not finish within 1ms", attempt.Failure.Err.Message)
	assert.Equal(t, all, files)
	assert.Equal(t, "== supervisor.log ==\nunlocked with ***", attempt.Failure.Evidence.Logs)

	ctx, interrupt := context.WithCancel(t.Context())
	vm := &countingVM{}
	attempt, files = vm.play(ctx, t, "wait --stable", playOptions{record: true, onStep: func(scriptCommand) { interrupt() }})
	assert.NotNil(t, attempt.Failure)
	assert.Empty(t, files)
	assert.Equal(t, []string{"start", "perform", "discard"}, vm.calls)
}

func TestAVideoThatFailsDoesNotHideTheFailure(t *testing.T) {
	for _, call := range []string{"start", "stop"} {
		vm := &countingVM{failing: map[string]error{call: fmt.Errorf("cannot %s", call)}}
		attempt, files := vm.play(t.Context(), t, "guest false", playOptions{record: true})
		assert.Equal(t, "the command ended with exit code 1", attempt.Failure.Err.Message)
		assert.Contains(t, cmp.Or(attempt.Failure.Evidence.Missing...), "cannot "+call)
		assert.NotContains(t, files, "f.mp4")
		assert.NotContains(t, vm.calls, "discard", "the video is someone else's, or can still be fetched")
	}
}

func TestOnlyTheNewestDefaultFoldersStay(t *testing.T) {
	s := &session{globals: globals{stateDir: filepath.Join(t.TempDir(), "state")}}
	for i := range keptFailures + 1 {
		makeEvidenceDir(s, filepath.Join(failuresDir(s), fmt.Sprintf("20200101-%06d", i)))
	}
	newest := defaultEvidenceDir(s)
	makeEvidenceDir(s, newest)
	left, err := filepath.Glob(filepath.Join(failuresDir(s), "*"))
	require.NoError(t, err)
	require.Len(t, left, keptFailures)
	assert.Equal(t, []string{"20200101-000002", filepath.Base(newest)}, []string{filepath.Base(left[0]), filepath.Base(left[keptFailures-1])})
	info, err := os.Stat(s.stateDir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}
