package guest

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

//go:embed tether.sh
var tetherScript string

// newsDelay gathers the ends of many commands into one line, off their own path.
const newsDelay = time.Second

// tether ends a connection's commands when it breaks, as when this process is
// killed. sshd signals only those that have a terminal.
//
// One script waits in the guest for the end of its stdin. A command enrols by
// writing to that script's ledger, which costs no process and no round trip. The
// script is told which commands have ended, since their process ids get reused.
type tether struct {
	mu      sync.Mutex
	ledger  string
	news    io.Writer // nil while no script waits
	last    int
	running map[int]bool
	newsDue bool
}

// tie returns the shell code by which a command enrols, and what to call when it
// has ended. A guest that allows too few sessions runs the command untethered.
func (t *tether) tie(client *ssh.Client) (enrol string, untie func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.news == nil && t.start(client) != nil {
		return "", func() {}
	}
	t.last++
	number := t.last
	t.running[number] = true
	return fmt.Sprintf("echo %d $$ 2>/dev/null >>%s; ", number, t.ledger), func() { t.untie(number) }
}

func (t *tether) start(client *ssh.Client) error {
	s, err := client.NewSession()
	if err != nil {
		return err
	}
	ledger := "/tmp/tart-remote-commands." + rand.Text()
	news, err := s.StdinPipe()
	if err == nil {
		err = s.Start(shellCommand(tetherScript, ledger))
	}
	if err != nil {
		s.Close()
		return err
	}
	t.ledger, t.news, t.running = ledger, news, map[int]bool{}
	go func() {
		_ = s.Wait() // however it ended, the next command starts another
		s.Close()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.news = nil
	}()
	return nil
}

func (t *tether) untie(number int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.running, number)
	if !t.newsDue {
		t.newsDue = true
		time.AfterFunc(newsDelay, t.tell)
	}
}

func (t *tether) tell() {
	t.mu.Lock()
	news, line := t.news, strconv.Itoa(t.last)
	for number := range t.running {
		line += " " + strconv.Itoa(number)
	}
	t.newsDue = false
	t.mu.Unlock()
	if news != nil {
		_, _ = io.WriteString(news, line+"\n") // it fails only when the script has ended
	}
}
