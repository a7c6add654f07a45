package bench_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

func startUp(b *testing.B) {
	empty, vm := testkit.Build(b, "./test/bench/testdata/empty"), testkit.NewVM(b, "absent")
	ours := func(arg string) func() { return func() { output(b, vm.Command(arg)) } }
	all := race{rounds: 300}.run(func() { output(b, exec.Command(empty)) }, ours("--version"), ours("vm-status"))

	t := newTable("Start-up", "Command", "Runs", "tart-remote, ms", "An empty Go program, ms", "Ratio", "Target")
	t.addAgainstFloor("`--version`", all[1], all[0])
	t.addAgainstFloor("`vm-status`", all[2], all[0])
	t.print(b)
}

// crowd copies the VM vm1 and its record, which is much quicker than vm-create.
const crowd = `for i in {2..%d}; do
	cp -R ~/.tart/vms/vm{1,$i} && cp -R ~/.tart-remote/vms/vm{1,$i} || exit
	record=$(<~/.tart-remote/vms/vm1/record.json)
	print -r -- ${record/vm1/vm$i} >~/.tart-remote/vms/vm$i/record.json
done`

// crowdedMac has so many stopped VMs of ours, each with a time to live. It returns a way to run
// tart-remote there.
func crowdedMac(b *testing.B, vms int) (run func(args string)) {
	mac := standin.New(b, standin.Options{Cliclick: true})
	shell := keptShell(b, mac.Command("exec sh"))
	run = func(args string) { shell("~/bin/tart-remote " + args) }
	run("vm-create --vm vm1 --ttl 1h")
	mac.Run(fmt.Sprintf(crowd, vms)).OK(b)
	require.Equal(b, vms, strings.Count(mac.Run("~/bin/tart-remote ls --json").OK(b).Stdout, `"managed": true`))
	return run
}

func scale(b *testing.B) {
	const few, many = 50, 500
	small, large := crowdedMac(b, few), crowdedMac(b, many)
	t := newTable("Many VMs on the stand-in Mac", "Command", "Runs", count(few)+" VMs, ms", count(many)+" VMs, ms", "Ratio", "Target")
	row := func(work string, r race, args string) {
		all := r.run(func() { small(args) }, func() { large(args) })
		ratio := all[1].median() / all[0].median()
		t.add(work, count(len(all[0])), all[0].String(), all[1].String(), times(ratio), verdict("linear", ratio <= many/few))
	}
	row("`ls`", race{rounds: 20}, "ls")
	row("`vm-up` of a running VM", race{rounds: 10}, "vm-up")
	row("`vm-up` of a new VM", race{rounds: 3, warm: true, before: func() { small("vm-gc"); large("vm-gc") }}, "vm-up")
	t.print(b)
}
