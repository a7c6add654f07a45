package desktop_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func TestASecretLeavesNoCharacterInTheKeymap(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, witness := desktop.Attach(t), desktop.Witness()
	typed := witness.OpenTypescript()
	// The keymap names an ideograph as U4E00, and the helper's record as 16797184.
	ideographs := func() string {
		return desktop.Shell(`{ xmodmap -pke; xprop -root; } | grep -oE '\bU[4-9][0-9A-F]{3}\b|:16[78][0-9]{5}\b' || true`)
	}

	secret := "pä" + testkit.Ideographs(100)
	vm.Feed(secret, "type", "--secret").OK(t)
	assert.Empty(t, ideographs())
	witness.AwaitFile(typed, secret)

	// Typing waits for an app that is stopped, once it has no spare key left.
	desktop.Shell("kill -STOP $(xdotool getactivewindow getwindowpid)")
	start := func() *testkit.Process {
		cmd := vm.Command("type", "--secret")
		cmd.Stdin = strings.NewReader(testkit.Ideographs(500))
		typing := testkit.Start(t, cmd)
		testkit.Eventually(t, "the secret has keys", func() bool { return ideographs() != "" })
		return typing
	}
	typing := start()
	typing.Signal(os.Interrupt)
	typing.Wait()
	assert.Empty(t, ideographs(), "after an interruption")

	typing = start()
	witness.SignalHelper("KILL")
	typing.Wait().Exits(t, 1, "the helper stopped working")
	assert.Empty(t, ideographs(), "after the helper was killed")
}
