package suite

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

// fakeHost keeps each VM as the list of scripts that have changed it.
type fakeHost struct {
	api.Host
	slots int
	// These make calls fail.
	upErr, saveErr error
	failedRestores int
	// attachedAs is a machine that was attached before the run.
	attachedAs api.Name
	// fails says, for a script, which of its runs fail: "x.x" is the first and the third.
	fails map[string]string

	mu                sync.Mutex
	vms, snapshots    map[api.Name][]string
	boots, mostAtOnce int
	runs              map[string]int
	// played has "script after what the VM had seen" for each script.
	played []string
}

func (h *fakeHost) Up(ctx context.Context, req api.UpRequest) (api.Status, error) {
	err := wait.Poll(ctx, time.Second, func() (bool, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.upErr != nil || len(h.vms) == h.slots {
			return false, h.upErr
		}
		h.vms[req.VM] = slices.Clone(h.snapshots[req.From])
		h.boots, h.mostAtOnce = h.boots+1, max(h.mostAtOnce, len(h.vms))
		return true, nil
	})
	return api.Status{Exists: err == nil, Attached: req.Settings.SSH != ""}, err
}

func (h *fakeHost) Status(_ context.Context, vm api.Name) (api.Status, error) {
	is := vm == h.attachedAs
	return api.Status{Attached: is, Running: is, Settings: api.Settings{SSH: "spare"}}, nil
}

func (h *fakeHost) Delete(_ context.Context, target api.Target) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.vms, target.VM)
	return nil
}

func (h *fakeHost) SaveSnapshot(_ context.Context, req api.SnapshotRequest) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !req.Temporary {
		return errors.New("it would outlive the run")
	}
	if h.saveErr == nil {
		h.snapshots[req.Snapshot] = slices.Clone(h.vms[req.VM])
	}
	return h.saveErr
}

func (h *fakeHost) RestoreSnapshot(_ context.Context, req api.SnapshotRequest) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failedRestores > 0 {
		h.failedRestores--
		return errors.New("the hypervisor has crashed")
	}
	h.vms[req.VM] = slices.Clone(h.snapshots[req.Snapshot])
	return nil
}

type fakeMachine struct{ api.Machine }

func (fakeMachine) Touch(context.Context) error { return nil }

func (h *fakeHost) Machine(api.Target) api.Machine { return fakeMachine{} }

// play takes a minute.
func (h *fakeHost) play(ctx context.Context, turn Turn) (attempt results.Attempt) {
	if err := wait.Sleep(ctx, time.Minute); err != nil {
		return results.Attempt{Failure: &results.Failure{Err: api.AsError(err)}}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range turn.Scripts {
		seen := h.vms[turn.Target.VM]
		h.played, h.vms[turn.Target.VM] = append(h.played, strings.TrimSuffix(name+" after "+strings.Join(seen, ","), " after ")), append(seen, name)
		if h.runs[name]++; strings.HasPrefix(h.fails[name][min(h.runs[name]-1, len(h.fails[name])):], "x") {
			return results.Attempt{Failure: &results.Failure{Err: api.Errorf(api.Failed, "planted")}}
		}
	}
	return attempt
}

// run also checks that no VM of the run is left.
func (h *fakeHost) run(ctx context.Context, t *testing.T, s Suite) results.Run {
	h.vms, h.snapshots, h.runs = map[api.Name][]string{}, map[api.Name][]string{}, map[string]int{}
	h.slots = max(h.slots, 1)
	s.Host, s.Play, s.Played = h, h.play, func(Turn, results.Attempt) {}
	s.Jobs, s.Repeat, s.Request.VM = max(s.Jobs, 1), max(s.Repeat, 1), "mine"
	run := s.Run(ctx)
	delete(h.vms, h.attachedAs)
	assert.Empty(t, h.vms)
	return run
}

// verdicts has "name status" for each test, with "!" if it fails the run.
func verdicts(run results.Run) (all []string) {
	for _, test := range run.Tests {
		all = append(all, test.Name+" "+string(test.Status())+map[bool]string{true: "!"}[test.FailsRun()])
	}
	return all
}
