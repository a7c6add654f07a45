package proctree

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func processes() (list []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id)) // it may have ended
		afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
		p, state := process{id: id}, ""
		if _, err := fmt.Sscan(afterName, &state, &p.parent); err == nil && state != "Z" {
			list = append(list, p)
		}
	}
	return list
}

// environmentOf is empty for another user's process.
func environmentOf(id int) []string {
	variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", id))
	return strings.Split(string(variables), "\x00")
}
