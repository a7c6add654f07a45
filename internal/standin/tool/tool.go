// Package tool is the frame of the stand-in's programs. One binary plays them all, chosen by the
// name that it is run under.
//
// To add a tool, put one file in ../tools whose init function calls Register.
package tool

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"tart-remote/internal/standin/spec"
)

// Where is a set of machines.
type Where int

// The machines that a tool is installed on. One with none is installed later, by brew say.
const (
	Host Where = 1 << iota
	Guest
	Both = Host | Guest
)

// Tool is one modelled program.
type Tool struct {
	Path string // where macOS has it
	On   Where
	Run  func(args []string) error
}

var registered []Tool

// Register adds a tool.
func Register(path string, on Where, run func(args []string) error) {
	registered = append(registered, Tool{path, on, run})
}

// All returns every tool.
func All() []Tool { return registered }

// Main runs the tool that the process is named after, and returns its exit code.
func Main() int {
	name := path.Base(os.Args[0])
	i := slices.IndexFunc(registered, func(t Tool) bool { return path.Base(t.Path) == name })
	if i < 0 {
		return Report(Unmodelled("a program of this name"))
	}
	call := spec.Call{Tool: name, Args: os.Args[1:], Env: os.Environ(), Time: time.Now()}
	if err := spec.Append(Control(spec.CallLog), call); err != nil {
		return Report(err)
	}
	return Report(registered[i].Run(os.Args[1:]))
}

// Report prints an error as the tool would, and returns the exit code for it.
func Report(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		if exit.message != "" {
			fmt.Fprintln(os.Stderr, exit.message)
		}
		return exit.code
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", path.Base(os.Args[0]), err)
	return 1
}

type exitError struct {
	code    int
	message string
}

func (e exitError) Error() string { return e.message }

// Exit ends a tool with a code, and a line on stderr unless it is empty.
func Exit(code int, format string, args ...any) error {
	return exitError{code, fmt.Sprintf(format, args...)}
}

// Unmodelled refuses something that the real tool may well accept: the stand-in never guesses.
func Unmodelled(format string, args ...any) error {
	return Exit(70, "%s: the stand-in Mac does not model %s", path.Base(os.Args[0]), fmt.Sprintf(format, args...))
}

// Control returns the path of a file in this machine's control folder.
func Control(name string) string { return path.Join(spec.Control, name) }

// Machine describes the machine that the tool runs in.
var Machine = sync.OnceValue(func() spec.Machine {
	machine, err := spec.ReadJSON[spec.Machine](Control(spec.MachineFile))
	if err != nil {
		panic(err)
	}
	return machine
})

// Linux prepares one of Linux's own programs.
func Linux(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(path.Join(spec.LinuxBin, name), args...)
	cmd.Stderr = os.Stderr
	return cmd
}

// Become replaces the process with one of Linux's own programs.
func Become(name string, args ...string) error {
	return syscall.Exec(path.Join(spec.LinuxBin, name), append([]string{name}, args...), os.Environ())
}

// Exists reports whether there is a file at the path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Flags are a command line's one-letter options and their values.
type Flags map[rune]string

// Has reports whether the option was given.
func (f Flags) Has(letter rune) bool {
	_, ok := f[letter]
	return ok
}

// Getopt parses options as BSD's getopt does: they end at the first operand. In letters, a colon
// follows each option that takes a value.
func Getopt(args []string, letters string) (Flags, []string, error) {
	flags := Flags{}
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		word := args[0][1:]
		args = args[1:]
		if word == "-" {
			break
		}
		for i, letter := range word {
			if letter == ':' || !strings.ContainsRune(letters, letter) {
				return nil, nil, fmt.Errorf("illegal option -- %c (or one that the stand-in Mac does not model)", letter)
			}
			flags[letter] = ""
			if !strings.Contains(letters, string(letter)+":") {
				continue
			}
			if flags[letter] = word[i+1:]; flags[letter] == "" {
				if len(args) == 0 {
					return nil, nil, fmt.Errorf("option requires an argument -- %c", letter)
				}
				flags[letter], args = args[0], args[1:]
			}
			break
		}
	}
	return flags, args, nil
}
