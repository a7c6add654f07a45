// Package bench_test measures the shipped binary beside a baseline and a floor, and writes the
// tables of docs/performance.md. scripts/bench runs it.
package bench_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

var (
	chosen     = flag.String("sections", "", "the sections to run, or none for all")
	tablesFile = flag.String("tables", "/dev/stdout", "the `file` that the tables are added to")
)

// section is some tables. It runs either alone or with the real guest, which boots once.
type section struct {
	name      string
	alone     func(*testing.B)
	withGuest func(*testing.B, testkit.VM)
}

// The sections that need no real guest come first, so that it takes no processor from them.
var sections = []section{
	{name: "startup", alone: startUp},
	{name: "scale", alone: scale},
	{name: "mac", alone: standInMac},
	{name: "link", alone: link},
	{name: "png", alone: pngEncoder},
	{name: "locators", alone: locators},
	{name: "suites", alone: suites},
	{name: "web", alone: webViewer},
	{name: "orchard", alone: orchard},
	{name: "linux", withGuest: realGuest},
	{name: "viewer", withGuest: viewers},
	{name: "supervisor", withGuest: idleSupervisors},
	{name: "typing", withGuest: typing},
	{name: "restore", withGuest: restore},
}

func Benchmark(b *testing.B) {
	var known []string
	for _, s := range sections {
		known = append(known, s.name)
	}
	wanted := strings.FieldsFunc(strings.ToLower(*chosen), func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			b.Fatalf("there is no section %q; choose from: %s", name, strings.Join(known, " "))
		}
	}
	testkit.Binary(b)
	before := loadAverage(b)
	guest := sync.OnceValue(func() testkit.VM { return bootGuest(b) })
	for _, s := range sections {
		switch {
		case len(wanted) > 0 && !slices.Contains(wanted, s.name):
		case s.alone != nil:
			b.Run(s.name, s.alone)
		default:
			vm := guest()
			b.Run(s.name, func(b *testing.B) { s.withGuest(b, vm.In(b)) })
		}
	}
	machine := newTable("Machine", "Processor", "Cores", "System", "Load average before", "After")
	machine.add(procField(b, "/proc/cpuinfo", "(?:model name|CPU part)"), fmt.Sprint(runtime.NumCPU()),
		fmt.Sprintf("%s/%s, %s", runtime.GOOS, runtime.GOARCH, runtime.Version()), before, loadAverage(b))
	machine.print(b)
}

func readFile(b *testing.B, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(b, err)
	return string(data)
}

func loadAverage(b *testing.B) string { return strings.Fields(readFile(b, "/proc/loadavg"))[0] }

// procField is the value of a "name: value" line.
func procField(b *testing.B, path, name string) string {
	found := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)$`).FindStringSubmatch(readFile(b, path))
	require.NotNil(b, found, "%s has no %s", path, name)
	return found[1]
}
