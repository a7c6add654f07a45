package guest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// MaxCommand is the longest command, in bytes once quoted. Linux allows one
// argument 128 KiB.
const MaxCommand = 120 << 10

const killGrace = time.Second

// Process is a command that runs in the guest.
type Process struct {
	// Stdin stays open until it is closed or the connection ends.
	Stdin io.WriteCloser

	conn       *Conn
	session    *session
	stdout     *preamble
	stderr     *preamble
	relay      *relay
	unregister func()
	done       chan struct{}
	code       int
	err        error
}

// Quote makes text one word for any POSIX shell, and for zsh, which would
// expand a bare word that starts with "=".
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// shellCommand runs a script in sh, also where the line itself is read by zsh.
func shellCommand(script string, args ...string) string {
	return withArgs("exec /bin/sh -c "+Quote(script)+" sh", args)
}

func withArgs(code string, args []string) string {
	words := []string{code}
	for _, arg := range args {
		words = append(words, Quote(arg))
	}
	return strings.Join(words, " ")
}

// environment adds what only a login shell would have.
func environment(system System) string {
	if system.OS == api.Darwin {
		return `export PATH="/opt/homebrew/bin:/usr/local/bin:$PATH:/usr/sbin:/sbin" LANG="${LANG:-en_US.UTF-8}"; `
	}
	return `export PATH="$PATH:/usr/sbin:/sbin" DISPLAY="${DISPLAY:-:0}"; `
}

func exports(env []string) string {
	var code strings.Builder
	for _, variable := range env {
		code.WriteString("export " + Quote(variable) + "; ")
	}
	return code.String()
}

// command is a line of sh, or with no line the login shell itself.
type command struct {
	line string
	// env holds more variables, as NAME=VALUE. A terminal's login shell does not get them.
	env      []string
	priority priority
	terminal *api.Terminal
	// killOnDisconnect ends the command when its connection does.
	killOnDisconnect bool
	// relay, if not nil, runs the line.
	relay *relay
}

func (c *Conn) start(ctx context.Context, cmd command, stdout, stderr io.Writer) (*Process, error) {
	if strings.ContainsRune(cmd.line, 0) {
		return nil, api.Errorf(api.Usage, "a command cannot hold a NUL byte")
	}
	s, err := c.open(ctx, cmd.priority)
	if err != nil {
		return nil, err
	}
	quoted := cmd.line
	if cmd.relay != nil {
		quoted = doubleQuote(quoted)
	}
	if size := len(s.login.forShell(quoted)); size > MaxCommand {
		s.end()
		return nil, api.Errorf(api.Usage, "the command has %d bytes, and the limit is %d", size, MaxCommand).
			WithFix("pass long text on stdin, or `push` it as a file")
	}
	process := &Process{
		conn: c, session: s, relay: cmd.relay, unregister: func() {}, done: make(chan struct{}),
		stdout: newPreamble(cmp.Or(stdout, io.Discard)), stderr: newPreamble(cmp.Or(stderr, io.Discard)),
	}
	process.stdout.passing, process.stderr.passing = cmd.line == "", cmd.line == ""
	s.Stdout, s.Stderr = process.stdout, process.stderr
	if err := process.launch(cmd); err != nil {
		process.unregister()
		s.end()
		return nil, s.login.lost(err)
	}
	go process.collect()
	return process, nil
}

func (p *Process) launch(cmd command) (err error) {
	if p.Stdin, err = p.session.StdinPipe(); err != nil {
		return err
	}
	if terminal := cmd.terminal; terminal != nil {
		if err := p.session.RequestPty(terminal.Type, terminal.Size.Height, terminal.Size.Width, nil); err != nil {
			return err
		}
	}
	if cmd.line == "" {
		return p.session.Shell()
	}
	var registration string
	l := p.session.login
	if cmd.killOnDisconnect {
		registration, p.unregister = l.watchdog.register(l)
	}
	marks := announcePID
	if cmd.terminal == nil { // a terminal joins stderr to stdout
		marks += markStderr
	}
	line := environment(l.system) + exports(cmd.env) + cmd.line
	if cmd.relay != nil {
		// The command registers too, because it may start a process group of its own, as timeout does.
		line = cmd.relay.wrap(l.system, registration+marks+line)
	}
	// A command that registers too late for the watchdog dies as it prints its mark.
	return p.session.Start(l.forShell(registration + marks + line))
}

func (p *Process) collect() {
	defer close(p.done)
	defer p.session.end()
	defer p.unregister()
	err := p.session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		p.code, err = exit.ExitStatus(), nil
	} else if _, ok := errors.AsType[*ssh.ExitMissingError](err); ok {
		err = p.session.login.lost(errors.New("the command's result is unknown"))
	}
	p.err = cmp.Or(err, p.stdout.flush(), p.stderr.flush())
	if p.relay != nil {
		p.err = cmp.Or(p.err, p.relay.flush())
	}
}

// Done is closed when the process has ended and its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the exit code, or 128 plus the signal that ended the process.
// If ctx ends first, it kills the process.
func (p *Process) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.done:
		return p.code, p.err
	case <-ctx.Done():
		p.Kill()
		return 0, context.Cause(ctx)
	}
}

// Signal sends a signal to the process and its children.
func (p *Process) Signal(ctx context.Context, signal ssh.Signal) error {
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.stdout.announced:
	}
	args := []string{string(signal), "--", strconv.Itoa(-p.stdout.pid)}
	if p.relay != nil {
		select {
		case <-p.relay.stdout.out.announced:
			args = append(args, strconv.Itoa(-p.relay.stdout.out.pid))
		default:
		}
	}
	line := shellCommand(`kill -s "$@"`, args...)
	kill, err := p.conn.start(ctx, command{line: line}, nil, nil)
	if err != nil {
		return err
	}
	select {
	case <-kill.done:
		return kill.err // a failing kill means that the process has just ended
	case <-ctx.Done():
		kill.session.Close()
		return context.Cause(ctx)
	}
}

// Kill ends the process and its children, first politely.
func (p *Process) Kill() {
	// Closing the session hangs up a terminal, which ends a login shell.
	defer p.session.Close()
	for _, signal := range []ssh.Signal{ssh.SIGTERM, ssh.SIGKILL} {
		ctx, cancel := context.WithTimeout(p.session.login.done, 5*killGrace)
		err := p.Signal(ctx, signal)
		cancel()
		if err != nil {
			return
		}
		select {
		case <-p.done:
			return
		case <-time.After(killGrace):
		}
	}
}

// feed copies in to the process, and then ends its stdin. A failed read must
// not look like the end of the input, so it calls abort instead.
func (p *Process) feed(in io.Reader, abort func(error)) {
	for buffer := make([]byte, 32<<10); in != nil; {
		n, err := in.Read(buffer)
		if _, unread := p.Stdin.Write(buffer[:n]); unread != nil || errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			abort(err)
			return
		}
	}
	p.Stdin.Close()
}
