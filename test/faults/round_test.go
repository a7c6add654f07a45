package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

// patience is far beyond every limit that a round can meet, and allows for a busy machine.
const patience = 2 * time.Minute

// round is one fault, in the middle of one command of each client.
type round struct {
	*rig
	t      *testing.T
	mac    *standin.Mac
	random *rand.Rand
	number int
	fault  fault
	victim *client
	mend   func()

	jobs []*job
	// change is the job that may stop the VM, if there is one.
	change *job
	// boots are the guest's during this round, the latest last.
	boots []*standin.Guest

	began, struckAt    time.Time
	struck, duringWork bool
	callerIsFull       bool
}

// job is one command.
type job struct {
	client *client
	// letter tells its input from that of the round's other jobs.
	letter string
	args   []string
	// takes is about how long it runs on an idle machine.
	takes time.Duration
	// prepare runs before any job starts, and check once the VM is up again. Either may be nil.
	prepare, check func()
	// text is what it types.
	text string
	// writes says that it needs room on the host's disk.
	writes bool

	process   *testkit.Process
	signalled syscall.Signal
	result    testkit.Result
}

func (j *job) worked() bool { return j.result.Code == 0 }

func (j *job) signal(signal syscall.Signal) {
	j.signalled = signal
	j.process.Signal(signal)
}

func (r *round) play(t *testing.T, rig *rig) {
	r.rig, r.t, r.mac, r.mend = rig, t, rig.mac.For(t), func() {}
	defer r.mendNow()
	guest := r.guest()
	guest.ClearEvents()
	guest.WriteFile("~/note", r.note())
	r.victim = r.pickClient(r.fault.needsLink)

	sleeper, slowness := r.startSleeper()
	work := r.startWork()
	time.Sleep(r.within(work[0].takes + 2*slowness))
	r.strike(work)
	r.awaitEnd(sleeper, work)
	for _, j := range append(work, sleeper) {
		r.checkOutcome(j)
	}
	r.awaitCalm()
	r.carryOn()
	for _, j := range r.jobs {
		if j.check != nil {
			j.check()
		}
	}
	r.checkTyping()
	r.checkVM()
	r.checkSnapshots()
	r.checkLeftovers()
}

func (r *round) pickClient(linked bool) *client {
	able := slices.DeleteFunc(slices.Clone(r.clients), func(c *client) bool { return linked && !c.linked })
	return able[r.random.IntN(len(able))]
}

func (r *round) within(most time.Duration) time.Duration {
	return time.Duration(r.random.Float64() * float64(most))
}

// note is what the guest holds, unsynced, as the round begins.
func (r *round) note() string { return fmt.Sprint("round ", r.number) }

// guest returns the latest boot, and keeps it for its events.
func (r *round) guest() *standin.Guest {
	guest := r.mac.Guest(vmName)
	if last := len(r.boots) - 1; last < 0 || !guest.SameBoot(r.boots[last]) {
		r.boots = append(r.boots, guest)
	}
	return guest
}

func (r *round) newJob(c *client) *job {
	j := &job{client: c, letter: string(rune('a' + len(r.jobs)))}
	r.jobs = append(r.jobs, j)
	return j
}

func (r *round) start(j *job) { j.process = testkit.Start(r.t, j.client.command(j.args...)) }

func (r *round) finish(j *job) {
	r.await(strings.Join(j.args, " ")+" has ended", func() string { return map[bool]string{true: "it hangs"}[j.process.Running()] })
	j.result = j.process.Wait()
}

// run is for the commands that come before and after the fault.
func (r *round) run(args ...string) testkit.Result { return r.runOn(r.pickClient(false), args...) }

func (r *round) runOn(c *client, args ...string) testkit.Result {
	j := r.newJob(c)
	j.args = args
	r.start(j)
	r.finish(j)
	return j.result
}

// await waits until there is no more trouble to report.
func (r *round) await(what string, trouble func() string) {
	r.t.Helper()
	began := time.Now()
	for left := trouble(); left != ""; left = trouble() {
		require.Less(r.t, time.Since(began), patience, "gave up waiting until %s: %s", what, left)
		time.Sleep(20*time.Millisecond + time.Since(began)/4)
	}
}

// startSleeper starts a command that never ends, so that each fault has one to cut off. How long
// that takes is a measure of the machine's load.
func (r *round) startSleeper() (sleeper *job, took time.Duration) {
	sleeper, r.began = r.newJob(r.victim), time.Now()
	sleeper.args = []string{"guest", "echo begun; sleep 86400; true"}
	cmd := r.victim.command(sleeper.args...)
	_, err := cmd.StdinPipe() // open and silent, as a terminal is
	require.NoError(r.t, err)
	sleeper.process = testkit.Start(r.t, cmd)
	r.await("the first command has begun", func() string {
		require.True(r.t, sleeper.process.Running(), sleeper.process.Stderr())
		return map[bool]string{true: "it is silent"}[sleeper.process.Stdout() == ""]
	})
	return sleeper, time.Since(r.began)
}

// startWork starts a job for each client, the victim's first.
func (r *round) startWork() []*job {
	work := []*job{r.newJob(r.victim)}
	for _, c := range r.clients {
		if c != r.victim {
			work = append(work, r.newJob(c))
		}
	}
	deck := r.random.Perm(len(tasks))
	if r.fault.needsFile {
		saver := slices.IndexFunc(deck, func(task int) bool { return task < len(savingTasks) })
		deck[0], deck[saver] = deck[saver], deck[0]
	}
	for i, j := range work {
		if i == 0 && !r.fault.needsFile && r.random.IntN(3) == 0 {
			r.change = j
			changes[r.random.IntN(len(changes))](r, j)
		} else {
			tasks[deck[i]](r, j)
		}
	}
	for _, j := range slices.Backward(work) { // the change last, since it may stop the guest
		if j.prepare != nil {
			j.prepare()
		}
	}
	for _, j := range work {
		r.start(j)
	}
	return work
}

// strike waits for its target as long as there is work that may bring it about.
func (r *round) strike(work []*job) {
	r.await("the fault has a target", func() string {
		r.duringWork = slices.ContainsFunc(work, func(j *job) bool { return j.process.Running() })
		r.struck, r.struckAt = r.fault.strike(r), time.Now()
		return map[bool]string{true: "the work goes on"}[!r.struck && r.duringWork]
	})
}

func (r *round) mendNow() {
	mend := r.mend
	r.mend = func() {}
	mend()
}

// awaitEnd waits for the jobs, and mends the fault.
func (r *round) awaitEnd(sleeper *job, work []*job) {
	defer r.mendNow()
	brief := r.fault.reach < theVictim
	if brief {
		time.Sleep(r.moment())
		r.mendNow()
	}
	for _, j := range work {
		r.finish(j)
	}
	if brief || !r.struck || r.fault.cutsNothing {
		assert.True(r.t, sleeper.process.Running() || r.change != nil, "a command was cut off without need")
		sleeper.signal(syscall.SIGTERM)
	}
	r.finish(sleeper)
}

// checkOutcome lets a job fail only if the fault or the change reached it, and only with a reason.
func (r *round) checkOutcome(j *job) {
	assert.NotContains(r.t, j.result.Stderr, "goroutine ", "a panic")
	if j.worked() || j.signalled != 0 {
		return
	}
	// Stopping a guest writes to the host's disk only if there is a recording to move.
	writes := j.writes || strings.Contains(j.result.Stderr, "its recording would be lost")
	reached := r.fault.reach == everybody || r.fault.reach == theVictim && j.client == r.victim || r.fault.reach == writers && writes
	assert.True(r.t, reached || r.change != nil && r.change != j, "%s failed, though nothing was done to it", j.args)
	// By plain ssh, the command or its connection may be what the fault has ended.
	if j.client.linked || j.result.Code != 255 {
		assert.Contains(r.t, []int{1, 3, 5, 125}, j.result.Code, "%s", j.args)
		assert.Regexp(r.t, `(?m)^error: \S`, j.result.Stderr, "%s", j.args)
	}
	if r.callerIsFull || r.fault.reach == writers && (r.change == nil || r.change == j) {
		assert.Regexp(r.t, `(?i)no space left|disk is full`, j.result.Stderr, "%s", j.args)
	}
}

// carryOn requires the next command to work, or else to name the command after which it does.
func (r *round) carryOn() {
	next := r.newJob(r.victim)
	typing(r, next)
	r.start(next)
	r.finish(next)
	if !next.worked() {
		require.True(r.t, r.change != nil || r.fault.stopsVM, "the next command failed")
		require.Regexp(r.t, `(?m)^fix: .*tart-remote vm-up`, next.result.Stderr)
	}
	if r.change != nil || r.fault.stopsVM || r.fault.reach == writers {
		r.run("vm-up").OK(r.t)
	}
	r.guest()
}

// story tells what happened, for a failure's message.
func (r *round) story() string {
	var story strings.Builder
	if r.struck {
		fmt.Fprintf(&story, "%s, %s after the start; the victim is %s\n", r.fault.name, r.struckAt.Sub(r.began).Round(time.Millisecond), r.victim.name)
	}
	for _, j := range r.jobs {
		if j.process != nil {
			ending := "no end"
			if !j.process.Running() {
				ending = fmt.Sprint("exit ", j.process.Wait().Code)
			}
			fmt.Fprintf(&story, "%s %q: %s\n%s", j.client.name, j.args, ending, j.process.Stderr())
		}
	}
	return story.String()
}
