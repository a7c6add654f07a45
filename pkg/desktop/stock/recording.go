package stock

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

const (
	// prompt is what screencapture says on a terminal once it can be stopped.
	prompt      = "type any character (or ctrl-c) to stop screen recording"
	promptLimit = 10 * time.Second
	// warmUp stands in for a sign that frames are being recorded, which the
	// prompt comes before. It is what a whole still takes in Tart.
	warmUp = 700 * time.Millisecond
	// interruptAfter is how long screencapture gets to end at a typed character.
	interruptAfter = 5 * time.Second
	saveLimit      = time.Minute
	// launched is the line that scripts/record.sh prints as it starts screencapture.
	launched  = "recording\r\n"
	maxOutput = 4 << 10
)

// recording is one run of screencapture -v.
type recording struct {
	process            *guest.Process
	limit              time.Duration
	launched, prompted chan struct{}

	mu             sync.Mutex
	output         string
	began, stopped time.Time
}

// startRecording returns once frames are being recorded. With an error, it returns a
// recording only if that has made the movie's folder.
func startRecording(ctx context.Context, conn *guest.Conn, limit time.Duration) (*recording, error) {
	t := &recording{limit: limit, launched: make(chan struct{}), prompted: make(chan struct{})}
	var err error
	t.process, err = conn.Start(ctx, guest.Script{Text: recordScript, Args: []string{movieDir}, Terminal: true}, t, nil)
	if err != nil {
		return nil, err
	}
	select {
	case <-t.launched:
	case <-t.process.Done():
	case <-time.After(saveLimit):
		t.process.Kill()
		return nil, api.Errorf(api.TimedOut, "screencapture did not start in %s", saveLimit)
	}
	select {
	case <-t.prompted:
	case <-t.process.Done():
	case <-ctx.Done():
	case <-time.After(promptLimit): // another macOS may print another prompt
	}
	select {
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-t.process.Done():
		err = t.failure(ctx)
	case <-time.After(warmUp):
		t.began = time.Now()
		go t.stopAtLimit()
	}
	select {
	case <-t.launched:
		return t, err
	default:
		return nil, err
	}
}

// Write takes what the script prints.
func (t *recording) Write(printed []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.output
	t.output += string(printed[:min(len(printed), maxOutput-len(t.output))])
	for text, seen := range map[string]chan struct{}{launched: t.launched, prompt: t.prompted} {
		if !strings.Contains(before, text) && strings.Contains(t.output, text) {
			close(seen)
		}
	}
	return len(printed), nil
}

// outputSuffix is what screencapture printed, to end an error with.
func (t *recording) outputSuffix() string {
	if t == nil {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if output := strings.TrimSpace(strings.NewReplacer(launched, "", prompt, "").Replace(t.output)); output != "" {
		return ": " + output
	}
	return ""
}

func (t *recording) failure(ctx context.Context) error {
	code, err := t.process.Wait(ctx)
	switch {
	case err != nil:
		return err
	case code == movieDirExists:
		return &guest.ExitError{Code: code}
	default:
		return errors.New("screencapture ended at once" + t.outputSuffix())
	}
}

func (t *recording) running() bool {
	select {
	case <-t.process.Done():
		return false
	default:
		return true
	}
}

func (t *recording) stopAtLimit() {
	select {
	case <-t.process.Done():
	case <-time.After(t.limit):
		_ = t.stop(context.Background()) // fetching the movie reports the failure
	}
}

// stop ends the recording and waits until the movie is saved. A byte is known to do
// that, and so is SIGINT, but not a SIGINT that comes while the movie is saved.
func (t *recording) stop(ctx context.Context) error {
	t.mu.Lock()
	first := t.stopped.IsZero() && t.running()
	if first {
		t.stopped = time.Now()
	}
	t.mu.Unlock()
	// A caller that gives up must not cost the movie.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveLimit)
	defer cancel()
	if first {
		// Either fails only when the process or the connection has ended.
		_, _ = io.WriteString(t.process.Stdin, "\n")
		defer time.AfterFunc(interruptAfter, func() { _ = t.process.Signal(ctx, ssh.SIGINT) }).Stop()
	}
	if _, err := t.process.Wait(ctx); errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.TimedOut, "screencapture did not save its movie in %s", saveLimit)
	}
	return nil
}

// length is how long a recording ran that has ended, if it ran until it was stopped.
func (t *recording) length() (length time.Duration, whole bool) {
	_, lost := t.process.Wait(context.Background())
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stopped.Sub(t.began), lost == nil && !t.stopped.IsZero()
}
