package stock

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheSessionAtTheConsoleDecidesWhetherTheScreenIsLocked(t *testing.T) {
	const (
		unlocked   = `{"kCGSSessionOnConsoleKey"=Yes,"kCGSessionLongUserNameKey"="Ann {QA}","kCGSessionLoginDoneKey"=Yes}`
		locked     = `{"kCGSSessionOnConsoleKey"=Yes,"kCGSessionLongUserNameKey"="Ann {QA}","CGSSessionScreenIsLocked"=Yes}`
		background = `{"kCGSSessionOnConsoleKey"=No,"CGSSessionScreenIsLocked"=Yes}`
		loggingIn  = `{"kCGSSessionOnConsoleKey"=Yes,"kCGSessionLoginDoneKey"=No}`
	)
	registry := func(consoleLocked, records string) string {
		return fmt.Sprintf("  \"IOConsoleLocked\" = %s\n  \"IOConsoleUsers\" = (%s)\n", consoleLocked, records)
	}
	assert.NoError(t, checkConsole("ann", "ann", registry("No", unlocked)))
	assert.NoError(t, checkConsole("ann", "ann", registry("Yes", background+","+unlocked)))
	for _, c := range []struct{ owner, registry, cause string }{
		{"ann", registry("No", background+","+locked), "screen is locked"},
		{"ann", registry("Yes", unlocked), "screen is locked"},
		{"ann", registry("Yes", background), "login window"},
		{"ann", registry("Yes", loggingIn), "login window"},
		{"_mbsetupuser", registry("No", unlocked), "login window"},
		{"bob", registry("No", unlocked), "bob"},
		{"ann", "", "cannot tell"},
	} {
		assert.ErrorContains(t, checkConsole("ann", c.owner, c.registry), c.cause, c.registry)
	}
}
