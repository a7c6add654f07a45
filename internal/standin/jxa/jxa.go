// Package jxa is `osascript -l JavaScript`. The script really runs, against a model of the
// Objective-C bridge in which every name that is not modelled is an error.
//
// To add a call, export it from an init function: a Go function is a C function, a struct is a class
// or an object whose exported methods are its selectors, and anything else is a constant.
package jxa

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"

	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/tool"
)

func init() { tool.Register("/usr/bin/osascript", tool.Guest, osascript) }

func osascript(args []string) error {
	source, args, err := readScript(args)
	if err != nil {
		return err
	}
	js := goja.New()
	js.SetFieldNameMapper(goja.UncapFieldNameMapper())
	err = cmp.Or(newBridge(js).install(),
		js.Set("delay", func(seconds float64) { time.Sleep(time.Duration(seconds * float64(time.Second))) }),
		js.Set("console", map[string]func(string){"log": func(line string) { fmt.Fprintln(os.Stderr, line) }}))
	if err != nil {
		return err
	}
	result, err := js.RunString(source)
	if run, ok := goja.AssertFunction(js.Get("run")); ok && err == nil {
		argv := make([]any, len(args))
		for i, arg := range args {
			argv[i] = arg
		}
		result, err = run(goja.Undefined(), js.NewArray(argv...))
	}
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		return tool.Exit(1, "execution error: Error: %s (-2700)", thrown.Value())
	}
	if err == nil && !goja.IsUndefined(result) {
		fmt.Println(result)
	}
	return err
}

// readScript returns the script, from -e, a file or stdin, and its arguments.
func readScript(args []string) (string, []string, error) {
	flags, rest, err := tool.Getopt(args, "l:e:")
	if err != nil || flags['l'] != "JavaScript" {
		return "", nil, cmp.Or(err, tool.Unmodelled("AppleScript"))
	}
	var lines []string
	for i, option := range args[:len(args)-len(rest)-1] {
		if option == "-e" {
			lines = append(lines, args[i+1])
		}
	}
	var source []byte
	switch {
	case flags.Has('e'):
		return strings.Join(lines, "\n"), rest, nil
	case len(rest) == 0 || rest[0] == "-":
		source, err = io.ReadAll(os.Stdin)
	default:
		source, err = os.ReadFile(rest[0])
	}
	return string(source), rest[min(1, len(rest)):], err
}

// check ends the script at a failure that no script could catch on a Mac either.
func check(err error) {
	if err != nil {
		os.Exit(tool.Report(err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

var dialDesktop = sync.OnceValues(screen.Dial)

func windowServer() screen.Client { return must(dialDesktop()) }

func desktop() screen.State { return must(windowServer().State()) }
