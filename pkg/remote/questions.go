package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/wire"
)

// A link has no terminal. So ssh hands its questions to an askpass program,
// which hands them to the link, which hands them to the command that is waiting.
const callAsk wire.Call[string, api.Secret] = "link/ask"

// writeAskpass makes that program, before each login, since the executable may have moved.
// ssh passes it nothing but the question, and with SSH_ASKPASS_PROMPT=none wants no answer.
func writeAskpass(socket string) (string, error) {
	executable, err := builds.Executable()
	if err != nil {
		return "", err
	}
	script := "#!/bin/sh\n[ \"$SSH_ASKPASS_PROMPT\" = none ] ||\nexec " +
		shellescape.QuoteCommand([]string{executable, "askpass", "--", socket}) + " \"$1\" 2>/dev/null\n"
	return askpassPath(socket), renameio.WriteFile(askpassPath(socket), []byte(script), 0o700)
}

func askpassPath(socket string) string { return socket + ".askpass" }

// Askpass puts one of ssh's questions to the user of the link at socket.
func Askpass(ctx context.Context, socket, question string) (api.Secret, error) {
	link := daemon.Daemon{Socket: socket}
	return callAsk.Do(ctx, wire.Client{Peer: "the link", Transport: wire.NewTransport(link.Dial)}, question)
}

func (l *link) ask(ctx context.Context, question string) (api.Secret, error) {
	q := l.questions.Load()
	switch {
	case strings.Contains(question, "(yes/no"):
		return "no", nil // an unknown host key is refused, as by the built-in client
	case q == nil:
		return "", errors.New("there is no terminal to ask on")
	default:
		return q.ask(ctx, question)
	}
}

// questions go to one caller, one at a time.
type questions struct {
	mu      sync.Mutex
	timer   *silenceTimer
	answers *bufio.Reader
	send    func(string) error
}

func newQuestions(timer *silenceTimer, answers io.Reader, send func(string) error) *questions {
	return &questions{timer: timer, answers: bufio.NewReader(answers), send: send}
}

func (q *questions) ask(_ context.Context, question string) (api.Secret, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.timer.pause()()
	if err := q.send(question); err != nil {
		return "", err
	}
	answer, err := q.answers.ReadString('\n')
	return api.Secret(strings.TrimSuffix(answer, "\n")), err
}
