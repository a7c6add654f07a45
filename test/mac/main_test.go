// Package mac_test drives the shipped binary on the stand-in Mac as its users drive a real one:
// ssh mac 'TART_VM=x ~/bin/tart-remote …'.
package mac_test

import (
	"os/exec"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunParallel(m, 6) }

// vm is a VM's name on a stand-in Mac, whether or not it exists.
type vm struct {
	t    *testing.T
	mac  *standin.Mac
	name string
	// env holds further variables, as NAME=VALUE.
	env []string
}

// newVM names a VM on a Mac.
func newVM(t *testing.T, mac *standin.Mac, name string, env ...string) vm {
	return vm{t: t, mac: mac.For(t), name: name, env: env}
}

// bootedVM starts a Mac of the test's own, and brings a VM up on it.
func bootedVM(t *testing.T, options standin.Options, env ...string) vm {
	t.Helper()
	v := newVM(t, standin.New(t, options), "x", env...)
	v.run("vm-up").OK(t)
	return v
}

// in returns the same VM, for a subtest.
func (v vm) in(t *testing.T) vm { return newVM(t, v.mac, v.name, v.env...) }

// line returns the Mac's command line for tart-remote with exactly these arguments.
func (v vm) line(args ...string) string {
	words := []string{"TART_VM=" + quote(v.name)}
	for _, variable := range v.env {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+quote(value))
	}
	words = append(words, "~/bin/tart-remote")
	for _, arg := range args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// quote also protects "=", which zsh expands at the start of a word.
func quote(word string) string {
	if strings.HasPrefix(word, "=") {
		return "'='" + shellescape.Quote(word[1:])
	}
	return shellescape.Quote(word)
}

// command prepares tart-remote, over an SSH connection of its own.
func (v vm) command(args ...string) *exec.Cmd { return v.mac.SSHCommand(v.line(args...)) }

func (v vm) run(args ...string) testkit.Result {
	v.t.Helper()
	return testkit.Run(v.t, v.command(args...))
}

// feed runs tart-remote with a stdin.
func (v vm) feed(stdin string, args ...string) testkit.Result {
	v.t.Helper()
	cmd := v.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return testkit.Run(v.t, cmd)
}

func (v vm) start(args ...string) *testkit.Process {
	v.t.Helper()
	return testkit.Start(v.t, v.command(args...))
}

// guest returns the VM's latest boot.
func (v vm) guest() *standin.Guest {
	v.t.Helper()
	return v.mac.Guest(v.name)
}
