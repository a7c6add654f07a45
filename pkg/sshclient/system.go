package sshclient

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/pkg/api"
)

func systemShell(req Request) (*Pipe, error) {
	// These undo what a configuration sets up for people: a terminal, a command,
	// forwards. A master that is running is used, but this ssh does not become one,
	// or its end would cut off the user's own sessions.
	args := []string{
		"-T", "-a", "-x", "-e", "none", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes",
		"-o", "PermitLocalCommand=no", "-o", "ControlMaster=no",
	}
	env := req.Env
	if own := req.getenv("SSH_ASKPASS_REQUIRE"); own != "force" && own != "prefer" {
		// A jump host's ssh gets no options of ours, but it does get this.
		env = append(slices.Clone(env), "SSH_ASKPASS="+req.Askpass, "SSH_ASKPASS_REQUIRE=force")
		if req.Ask == nil {
			args = append(args, "-o", "BatchMode=yes")
		}
	}
	cmd := exec.Command(req.SSH, slices.Concat(args, req.configArgs(), []string{"--", req.Host, remoteShell})...)
	cmd.Env, cmd.Dir = env, req.Dir
	return startChild(cmd, req.explain)
}

func (r Request) configArgs() []string {
	if r.SSHConfig == "" {
		return nil
	}
	return []string{"-F", r.SSHConfig}
}

var (
	forgetKey  = regexp.MustCompile(`ssh-keygen -f \S.* -R \S+`)
	changedKey = regexp.MustCompile(`Host key for \S+ has changed|REMOTE HOST IDENTIFICATION HAS CHANGED`)
)

// explain adds the fix to what ssh said as it ended.
func (r Request) explain(said string) error {
	ssh := shellescape.QuoteCommand(slices.Concat([]string{"ssh"}, r.configArgs(), []string{r.Host}))
	switch {
	case changedKey.MatchString(said):
		return api.Errorf(api.Failed, "%w", errChangedKey).
			WithFix("if the host was reinstalled, run `%s` and then `%s true`; if not, someone may be in between",
				cmp.Or(forgetKey.FindString(said), "ssh-keygen -R HOSTNAME"), ssh)
	case strings.Contains(said, "Host key verification failed"):
		return api.Errorf(api.Failed, "%w", errUnknownKey).
			WithFix("run `%s true` once on a terminal, compare the fingerprint and accept it", ssh)
	case strings.Contains(said, "Permission denied ("):
		return api.Errorf(api.Failed, "%s", said).WithFix("%s, until `%s true` asks nothing", loginFix, ssh)
	default:
		return api.Errorf(api.Failed, "%s", said).WithFix("check that `%s true` works", ssh)
	}
}

var (
	errUnknownKey = errors.New("its host key is not known")
	errChangedKey = errors.New("its host key has changed")
)

const loginFix = "add your public key to ~/.ssh/authorized_keys on the host, or load the key with ssh-add"

// lastWords is how long a command whose output has ended gets to say why.
const lastWords = 2 * time.Second

// startChild runs cmd as a pipe, in a process group that Close ends whole.
func startChild(cmd *exec.Cmd, explain func(said string) error) (*Pipe, error) {
	// Unlike StdoutPipe, this stays readable after the child has ended.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	var stderr tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childStdout, &stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		close(ended)
	}()
	end := sync.OnceFunc(func() {
		select {
		case <-ended:
		default:
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have just ended
		}
		stdout.Close()
		<-ended
	})
	return &Pipe{Reader: stdout, Writer: stdin, Stderr: &stderr, Close: end, Why: func() error {
		defer time.AfterFunc(lastWords, end).Stop()
		<-ended
		end()
		return explain(cmp.Or(stderr.String(), "the connection ended ("+cmd.ProcessState.String()+")"))
	}}, nil
}
