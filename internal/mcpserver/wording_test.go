package mcpserver

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/api"
)

func TestAnErrorSpeaksOfToolsAndFieldsAndKeepsTheUsersText(t *testing.T) {
	const label = "--nth `tart-remote vm-up`"
	text := start(t, Options{}).fails("act", args{"steps": []args{{"action": "click", "text": label, "timeout": 0.01}}})
	assert.Contains(t, text, `nothing matches "`+label+`"`)
	assert.Contains(t, text, "Next: see what is there with `elements` with {\"all\":true}, or give a longer `timeout`")
}

func TestAWarningsFixSpeaksOfToolsToo(t *testing.T) {
	c := &call{tool: "elements"}
	c.sayWarnings([]api.Event{{Message: "--all has no tree", Fix: "run `tart-remote quit Editor`"}})
	assert.Equal(t, []string{`Warning: --all has no tree; run the step {"action":"quit","app":"Editor"}`}, c.lines)
}
