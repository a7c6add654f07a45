package agent

import (
	"context"
	"errors"
	"net"
	"net/http"
	"path/filepath"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/wire"
)

// Command is what a viewer tells a run that is working in some process.
type Command struct {
	Verb Verb `json:"verb"`
	// Text is for Reply.
	Text string `json:"text"`
	// Pause is the Number of the pause that the viewer shows. Approve, Deny and Resume hold only for that one.
	Pause int `json:"pause"`
}

// Verb is a kind of Command.
type Verb string

// The verbs.
const (
	VerbPause   Verb = "pause"
	VerbCancel  Verb = "cancel"
	VerbResume  Verb = "resume"
	VerbReply   Verb = "reply"
	VerbApprove Verb = "approve"
	VerbDeny    Verb = "deny"
)

const callSteer wire.Call[Command, api.None] = "run/steer"

var errCancelled = errors.New("the run was cancelled from a viewer")

// waitingCommand is a Command whose sender waits for its outcome.
type waitingCommand struct {
	Command
	outcome chan error
}

// socket is among the state folder's others, since its path must be short.
func (s Store) socket(id ID) daemon.Daemon {
	return daemon.Daemon{Socket: daemon.SocketPath(filepath.Join(filepath.Dir(string(s)), "run"), "run "+string(id))}
}

// Steer returns once the run has taken the command, which it does before its next action.
func (s Store) Steer(ctx context.Context, id ID, command Command) error {
	client := wire.Client{Peer: "the run " + string(id), Transport: wire.NewTransport(func(ctx context.Context) (net.Conn, error) {
		conn, err := s.socket(id).Dial(ctx)
		if err != nil {
			return nil, api.Errorf(api.Failed, "no process is working on the run %s", id).WithFix("run `tart-remote run --resume %s --web`", id)
		}
		return conn, nil
	})}
	defer client.Close()
	_, err := callSteer.Do(ctx, client, command)
	return err
}

// listen takes commands until stop. A cancel cannot wait for the next action, so it calls cancel.
func (r *Run) listen(cancel context.CancelCauseFunc) (stop func(), err error) {
	socket := r.store.socket(r.id).Socket
	if err := daemon.CheckSocketPath(socket); err != nil {
		return nil, err
	}
	listener, release, err := daemon.Listen(socket)
	if err != nil {
		return nil, err
	}
	r.commands = make(chan waitingCommand)
	stopped, mux := make(chan struct{}), http.NewServeMux()
	callSteer.Handle(mux, func(_ context.Context, command Command) (api.None, error) {
		if command.Verb == VerbCancel {
			cancel(errCancelled)
			return api.None{}, nil
		}
		sent := waitingCommand{command, make(chan error, 1)}
		select { // also if the sender has gone: a tab may be closed right after its button
		case r.commands <- sent:
			return api.None{}, <-sent.outcome
		case <-stopped:
			return api.None{}, api.Errorf(api.Failed, "the run stopped before it came to that")
		}
	})
	server := wire.NewServer(mux)
	go func() { _ = server.Serve(listener) }() // it ends with stop
	return func() {
		close(stopped)
		_ = server.Shutdown(context.Background()) // every call has its answer by now
		release()
	}, nil
}

// applyWaitingCommands carries out the commands that wait, and reports whether the run is still to go on.
func (r *Run) applyWaitingCommands(ctx context.Context) bool {
	for r.pause == nil {
		select {
		case sent := <-r.commands:
			sent.outcome <- r.applyCommand(ctx, sent.Command)
		default:
			return true
		}
	}
	return false
}

func (r *Run) applyCommand(ctx context.Context, command Command) error {
	isCurrent := r.pause != nil && r.pause.Number == command.Pause
	switch command.Verb {
	case VerbPause:
		if r.pause != nil {
			return nil
		}
		return r.record(record{Pause: &Pause{Reason: ByUser, Message: "paused from a viewer"}})
	case VerbReply:
		if command.Text == "" {
			return api.Errorf(api.Usage, "the reply is empty")
		}
		if !isCurrent && r.pause != nil && r.pause.NeedsAnswer() {
			return api.Errorf(api.Failed, "the run has paused since you began your reply").WithFix("read why, and send it again if it still fits")
		}
		return r.Resume(ctx, Answer{Text: command.Text}, 0, Budget{})
	case VerbApprove, VerbDeny, VerbResume:
		if !isCurrent || r.pause.NeedsAnswer() == (command.Verb == VerbResume) {
			return api.Errorf(api.Failed, "the run is not waiting for that any more")
		}
		verdict := map[Verb]Verdict{VerbApprove: Approve, VerbDeny: Deny}[command.Verb]
		return r.Resume(ctx, Answer{Verdict: verdict}, 0, Budget{})
	}
	return api.Errorf(api.Usage, "a run has no command %.40q", command.Verb)
}
