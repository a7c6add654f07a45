package guest

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"
)

//go:embed watchdog.sh
var watchdogScript string

// reportDelay gathers the ends of many commands into one line, off their own path.
const reportDelay = time.Second

// watchdog ends a connection's commands when it breaks, as when this process is
// killed. sshd signals only those that have a terminal.
//
// One script waits in the guest for the end of its stdin. A command registers by
// writing to that script's registry, which costs no process and no round trip. The
// script is told which commands have ended, since their process ids get reused.
type watchdog struct {
	mu        sync.Mutex
	registry  string
	reports   io.Writer // nil while no script waits
	last      int
	running   map[int]bool
	reportDue bool
}

// register returns the shell code by which a command registers, and what to call when it
// has ended. A guest that allows too few sessions runs the command without one.
func (t *watchdog) register(l *login) (registration string, unregister func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reports == nil && t.start(l) != nil {
		return "", func() {}
	}
	t.last++
	number := t.last
	t.running[number] = true
	return fmt.Sprintf("echo %d $$ 2>/dev/null >>%s; ", number, t.registry), func() { t.unregister(number) }
}

func (t *watchdog) start(l *login) error {
	s, err := l.client.NewSession()
	if err != nil {
		return err
	}
	registry := "/tmp/tart-remote-commands." + rand.Text()
	reports, err := s.StdinPipe()
	if err == nil {
		err = s.Start(l.forShell(shellCommand(watchdogScript, registry)))
	}
	if err != nil {
		s.Close()
		return err
	}
	t.registry, t.reports, t.running = registry, reports, map[int]bool{}
	go func() {
		_ = s.Wait() // however it ended, the next command starts another
		s.Close()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.reports = nil
	}()
	return nil
}

func (t *watchdog) unregister(number int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.running, number)
	if !t.reportDue {
		t.reportDue = true
		time.AfterFunc(reportDelay, t.report)
	}
}

func (t *watchdog) report() {
	t.mu.Lock()
	reports, line := t.reports, strconv.Itoa(t.last)
	for number := range t.running {
		line += " " + strconv.Itoa(number)
	}
	t.reportDue = false
	t.mu.Unlock()
	if reports != nil {
		_, _ = io.WriteString(reports, line+"\n") // it fails only when the script has ended
	}
}
