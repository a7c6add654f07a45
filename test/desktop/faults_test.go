package desktop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

// test/faults does this at random moments, on the stand-in Mac, which has no helper.

func TestNoKeyStaysDownWhenItsCallerIsKilled(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, witness := desktop.Attach(t), desktop.Witness()
	caller := vm.Start("key", "kd:shift,ctrl w:50000 ku:shift,ctrl")
	testkit.Eventually(t, "both modifiers are down", func() bool { return witness.KeysDown() == 2 })
	caller.Kill()
	vm.Run("move", "5", "5").OK(t) // it waits for the input lock
	assert.Zero(t, witness.KeysDown())
}

func TestAKilledHelperOrSupervisorDoublesNoInputAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, witness := desktop.Attach(t), desktop.Witness()
	typescript, typed := witness.OpenTypescript(), ""
	left := strings.TrimSpace(vm.Shell("sleep 86401 >/dev/null 2>&1 & echo $!"))
	command := vm.Start("guest", "echo begun; sleep 86400; true")
	testkit.Eventually(t, "the command has begun", func() bool { return command.Stdout() != "" })

	for i, kill := range []func(){
		func() { witness.SignalHelper("KILL") },
		func() { testkit.KillOnly(t, vm.Supervisors()) },
	} {
		caller := vm.Start("key", fmt.Sprintf("t:cut%d, kd:shift w:50000 t:x ku:shift", i))
		typed += fmt.Sprintf("cut%d,", i)
		witness.AwaitFile(typescript, typed)
		testkit.Eventually(t, "Shift is down", func() bool { return witness.KeysDown() == 1 })
		kill()
		caller.Wait().Exits(t, 1, "error: ")

		vm.Run("type", "next.").OK(t)
		typed += "next."
		witness.AwaitFile(typescript, typed)
		assert.Zero(t, witness.KeysDown(), "fault %d", i)
	}

	command.Wait().Exits(t, 125)
	testkit.Eventually(t, "one helper and what was left on purpose are all that run", func() bool {
		return len(witness.Helpers()) == 1 && desktop.Run("pgrep -f '^sleep 8640[01]'").Line() == left
	})
	assert.Len(t, vm.Supervisors(), 1)
}
