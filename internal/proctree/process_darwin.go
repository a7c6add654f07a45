package proctree

import (
	"strings"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB in XNU's sys/proc.h.
const zombie = 5

func processes() (list []process) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		if p := &all[i]; p.Proc.P_stat != zombie && p.Proc.P_pid != 0 {
			list = append(list, process{id: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid)})
		}
	}
	return list
}

// environmentOf also has the arguments, which the kernel gives first. It is empty
// where macOS hides a process's variables.
func environmentOf(id int) []string {
	variables, _ := unix.SysctlRaw("kern.procargs2", id)
	return strings.Split(string(variables), "\x00")
}
