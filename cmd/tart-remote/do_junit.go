package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"tart-remote/internal/junit"
	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

// openJUnit replaces no file but an earlier report, since `do --junit FILE` reads as
// if FILE were the script.
func openJUnit(s *session, name string) (*output, error) {
	out, err := s.openOutput(name)
	if err != nil || !holdsOtherThanXML(out.path) {
		return out, err
	}
	out.discard()
	return nil, api.Errorf(api.Usage, "%s is not a JUnit report, and --junit would overwrite it", out.path).
		WithFix("name the report, and then the script: `tart-remote do --junit report.xml FILE`")
}

func holdsOtherThanXML(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	text := strings.TrimLeft(string(start), "\ufeff \t\r\n")
	return text != "" && text[0] != '<'
}

// writeJUnit reports a run as a test case for each command.
func writeJUnit(out *output, file string, commands []scriptCommand, run results.Attempt, failure error) error {
	script := junit.Script{Name: filepath.Base(cmp.Or(file, "stdin")), Attempt: run, Failed: failedIndex(commands, run), Err: failure}
	for _, command := range commands {
		place := fmt.Sprintf("line %d", command.place.Outermost().Line)
		if command.place.IncludedAt != nil {
			place += ", " + command.place.String()
		}
		script.Commands = append(script.Commands, place+": "+command.summary)
	}
	if err := junit.WriteScript(out, script); err != nil {
		return err
	}
	return out.commit()
}
