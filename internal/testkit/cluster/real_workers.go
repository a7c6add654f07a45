package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// endWithTest runs its arguments, and kills their process group when descriptor 3 is closed. So no
// worker outlives a test's process that had no time to clean up.
const endWithTest = `{ cat <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@"`

// realWorker is an `orchard worker run`, in a process group with its runs of vetu.
type realWorker struct {
	process *testkit.Process
	group   int
	// kill acts once, since the group's id may later be another's.
	kill func()
}

func (r *realController) startWorkers(specs []Worker, as account, h *hypervisor) {
	r.t.Helper()
	testkit.Needs(r.t, "orchard", "curl")
	env := newVetu(r.t, h).env
	for _, spec := range specs {
		r.workers[spec.Name] = r.startWorker(spec, as, env)
	}
	for _, spec := range specs {
		record := r.awaitFirstReport(spec.Name)
		if spec.Paused {
			record.Paused = true
			r.must(http.MethodPut, "/workers/"+spec.Name, record)
		}
	}
}

func (r *realController) startWorker(spec Worker, as account, env []string) *realWorker {
	r.t.Helper()
	cmd := exec.Command("sh", "-c", endWithTest, "sh", "orchard", "worker", "run", r.address.String(), "--name", spec.Name, "--bootstrap-token-stdin")
	if spec.Slots > 0 {
		cmd.Args = append(cmd.Args, fmt.Sprintf("--resources=%s=%d", slotsResource, spec.Slots))
	}
	for name, value := range spec.Labels {
		cmd.Args = append(cmd.Args, "--labels="+name+"="+value)
	}
	cmd.Env, cmd.Stdin = env, strings.NewReader(bootstrapToken(as, r.certificate))
	theirs, ours, err := os.Pipe()
	require.NoError(r.t, err)
	defer theirs.Close()
	r.t.Cleanup(func() { ours.Close() })
	cmd.SysProcAttr, cmd.ExtraFiles = &syscall.SysProcAttr{Setpgid: true}, []*os.File{theirs}
	w := &realWorker{process: testkit.Start(r.t, cmd), group: cmd.Process.Pid}
	w.kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-w.group, syscall.SIGKILL) // it may have failed to start
		w.process.Wait()
	})
	r.t.Cleanup(func() {
		w.kill()
		if r.t.Failed() {
			r.t.Logf("worker %s:\n%s", spec.Name, w.process.Stderr())
		}
		r.remove("/workers/" + spec.Name)
	})
	return w
}

// bootstrapToken is a worker's login and pinned certificate, as one word.
func bootstrapToken(a account, certificate []byte) string {
	encode := base64.RawURLEncoding.EncodeToString
	return strings.Join([]string{"orchard-bootstrap-token-v0", encode([]byte(a.Name)), encode([]byte(a.Token)), encode(certificate)}, ".")
}

// awaitFirstReport waits for more than the registration, since that report would undo a pause.
func (r *realController) awaitFirstReport(name string) (record workerRecord) {
	r.t.Helper()
	testkit.Eventually(r.t, "worker "+name+" has reported", func() bool {
		require.True(r.t, r.workers[name].process.Running(), "worker %s has ended", name)
		_, answer := call(r, r.admin, http.MethodGet, "/workers/"+name, "")
		return json.Unmarshal([]byte(answer), &record) == nil && record.LastSeen.After(record.CreatedAt)
	})
	return record
}

func (r *realController) killWorker(name string) bool {
	w := r.workers[name]
	if w != nil {
		w.kill()
	}
	return w != nil
}

func (r *realController) freezeWorker(name string) bool {
	w := r.workers[name]
	if w != nil {
		w.process.Signal(syscall.SIGSTOP)
	}
	return w != nil
}
