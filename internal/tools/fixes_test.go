package tools

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFixIsRewordedForTheTools(t *testing.T) {
	for fix, want := range map[string]string{
		"run `tart-remote vm-up --vm a --wait 20m`":      "call `vm_up` with {\"queue\":true,\"vm\":\"a\"}",
		"run `tart-remote record stop OUT` first":        "call `record` with {\"action\":\"stop\",\"path\":\"OUT\"} first",
		"use `tart-remote clipboard get`":                "use `text` with {\"clipboard\":true}",
		"try `tart-remote guest 'cat > FILE'`":           "try `exec` with {\"command\":\"cat > FILE\"}",
		"run `tart-remote open \"My App\" -- --all`":     "call `open` with {\"args\":[\"--all\"],\"target\":\"My App\"}",
		"use `tart-remote click`, `move` or `ls`":        "use the `click` step, the `move` step or `vm_list`",
		"use `tart-remote type --paste`":                 `use the step {"action":"type","paste":true}`,
		"use `tart-remote window focus @e7`":             `use the step {"action":"window","operation":"focus","window":"@e7"}`,
		"--text takes a label (--nth, --mod or --to)":    "`text` takes a label (`nth`, `modifiers` or `to_text`)",
		"run `tart-remote doctor`, or set TART_PASS":     "run `tart-remote doctor`, or set TART_PASS (only the user can use `tart-remote doctor` or TART_PASS)",
		"run `tart-remote vm-down --force`, or add --vm": "run `tart-remote vm-down --force`, or add --vm (only the user can use `tart-remote vm-down --force` or --vm)",
	} {
		assert.Equal(t, want, Reword(fix, "act"))
	}
	assert.Equal(t, "give `from`, or --timeout (only the user can use --timeout)", Reword("give --from, or --timeout", "vm_up"))
}

func TestRewordingLeavesOtherTextAlone(t *testing.T) {
	for _, fix := range []string{
		`close "my --text \" --nth"`, "read /tmp/--text/a--nth", "run `tart stop --timeout 1`", "use the tart-remote that made it", "` ` and `'`",
	} {
		assert.Equal(t, fix, Reword(fix, "act"))
	}
}
