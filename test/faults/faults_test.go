package faults_test

import (
	"slices"
	"syscall"
	"time"

	"tart-remote/internal/standin"
)

// fault is one way to break things.
type fault struct {
	name string
	// strike returns false if there is nothing to hit. A fault that lasts sets round.mend.
	strike func(*round) bool
	reach  reach
	// needsLink picks a victim that uses --host.
	needsLink bool
	// stopsVM cuts the guest's power.
	stopsVM bool
	// cutsNothing says that a command which waits in the guest goes on, however long the fault lasts.
	cutsNothing bool
	// needsFile gives the victim a task that saves a file.
	needsFile bool
}

// reach says whose commands a fault may fail. The others' must work.
type reach int

const (
	nobody    reach = iota // it is mended before anyone gives up
	writers                // those that write to the host's disk; mended after a moment
	theVictim              // mended once its commands have given up
	everybody              // likewise
)

var faults = []fault{
	{name: "client killed", reach: theVictim, strike: signalClient(syscall.SIGKILL)},
	{name: "client interrupted", reach: theVictim, strike: signalClient(syscall.SIGINT)},
	{name: "link killed", reach: theVictim, needsLink: true, strike: killLink},
	{name: "host commands killed", reach: everybody, strike: kill(isHostCommand)},
	{name: "supervisor killed", reach: everybody, strike: kill(isSupervisor)},
	{name: "hypervisor killed", reach: everybody, stopsVM: true, strike: kill(isHypervisor)},
	{name: "network cut", reach: theVictim, strike: func(r *round) bool { r.victim.network.Cut(); return true }},
	{name: "guest connection cut", reach: everybody, strike: kill(isGuestConnection)},
	{name: "network stalled", reach: nobody, strike: freezeNetwork},
	{name: "guest connection stalled", reach: nobody, strike: freeze(isGuestConnection)},
	{name: "network frozen", reach: theVictim, needsLink: true, strike: freezeNetwork},
	{name: "guest connection frozen", reach: everybody, strike: freeze(isGuestConnection)},
	{name: "supervisor frozen", reach: everybody, strike: freeze(isSupervisor)},
	{name: "host's disk full", reach: writers, strike: fillHostDisk},
	{name: "caller's disk full", reach: theVictim, needsLink: true, cutsNothing: true, needsFile: true, strike: fillCallerDisk},
	{name: "record removed", reach: everybody, cutsNothing: true, strike: removeRecord},
}

func isSupervisor(p standin.Process) bool { return is(p, "tart-remote supervise") }
func isHypervisor(p standin.Process) bool { return is(p, "tart run") }

// isGuestConnection is nc, or the ssh that takes its place when it has failed.
func isGuestConnection(p standin.Process) bool { return is(p, "nc") || is(p, "ssh") }

// isHostCommand is a command that came by plain ssh, or the host's end of a link.
func isHostCommand(p standin.Process) bool { return is(p, "tart-remote") && !isSupervisor(p) }

func signalClient(signal syscall.Signal) func(*round) bool {
	return func(r *round) (struck bool) {
		for _, j := range r.jobs {
			if j.client == r.victim && j.process.Running() {
				j.signal(signal)
				struck = true
			}
		}
		return struck
	}
}

func killLink(r *round) bool { return signalAll(r.victim.caller.Links(), syscall.SIGKILL) }

func kill(target func(standin.Process) bool) func(*round) bool {
	return func(r *round) bool { return signalAll(r.onHost(target), syscall.SIGKILL) }
}

func freeze(target func(standin.Process) bool) func(*round) bool {
	return func(r *round) bool {
		frozen := r.onHost(target)
		r.mend = func() {
			// Those that are still there, since an id may have been reused.
			signalAll(slices.DeleteFunc(r.onHost(target), func(pid int) bool { return !slices.Contains(frozen, pid) }), syscall.SIGCONT)
		}
		return signalAll(frozen, syscall.SIGSTOP)
	}
}

func freezeNetwork(r *round) bool {
	r.victim.network.Freeze()
	r.mend = r.victim.network.Thaw
	return true
}

func (r *round) onHost(target func(standin.Process) bool) (pids []int) {
	for _, p := range r.mac.Processes() {
		if target(p) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func signalAll(pids []int, signal syscall.Signal) (struck bool) {
	for _, pid := range pids {
		struck = syscall.Kill(pid, signal) == nil || struck
	}
	return struck
}

// moment is how long a fault lasts that is mended while commands still wait.
func (r *round) moment() time.Duration { return r.within(2 * time.Second) }
