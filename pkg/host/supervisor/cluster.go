package supervisor

import (
	"context"
	"errors"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wait"
)

// follow keeps the supervisor and a cluster informed of each other, off the path of a
// click. A refused login ends the supervisor, and the next one has its caller's.
func (s *supervisor) follow(ctx context.Context, cluster backend.Cluster) {
	s.watched.Store(&s.Info)
	go func() {
		s.exit(cluster.Watch(ctx, s.Spec, func(info backend.Info) {
			s.watched.Store(&info)
			_ = s.checkVM() // it ends the calls under way
		}))
	}()
	before := s.use.lastUse()
	go func() { s.exit(s.noteUses(ctx, cluster, before)) }()
}

func (s *supervisor) noteUses(ctx context.Context, cluster backend.Cluster, noted time.Time) error {
	const soon = 500 * time.Millisecond
	for pause := soon; ; {
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
		pause = backend.NoteUseEvery(s.Spec.TTL)
		last := s.use.lastUse()
		if !last.After(noted) || s.Record.Adopted {
			continue
		}
		switch err := cluster.NoteUse(ctx, s.Spec, time.Since(last)); {
		case err == nil:
			noted = last
		case api.AsError(err).Lost:
			pause = soon
		default:
			return err
		}
	}
}

// explainInCluster looks into a failed call. A password that the guest refuses is dropped,
// with this supervisor: on a machine that did not make the VM, it was only the first caller's guess.
func (s *supervisor) explainInCluster(ctx context.Context, disconnectsBefore int, failure error) error {
	// A vm-up, which holds the lock, knows that a booting guest may refuse the right one.
	if refusal := s.machine.Guest.Refusal(); refusal != nil && !lock.Held(s.Folder.Lock) {
		s.exit(errors.Join(refusal, s.Folder.ForgetPassword()))
	} else if s.hasLostGuest(ctx, disconnectsBefore, failure) {
		return api.AsError(failure).AsLost()
	}
	return failure
}

// hasLostGuest reports whether the connection broke under a call that has failed. The
// failure itself would not tell, since it may be any wait's timeout.
func (s *supervisor) hasLostGuest(ctx context.Context, disconnectsBefore int, failure error) bool {
	conn := s.machine.Guest
	if conn.Disconnects() == disconnectsBefore && conn.Connected() && api.TimedOut.Is(failure) {
		_, _ = conn.Probe(ctx) // only a round trip shows a connection that has just fallen silent
	}
	return conn.Disconnects() != disconnectsBefore
}
