package tart

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

// Lease is an entry of the host's DHCP leases.
type Lease struct{ MAC, Address string }

var leadingZero = regexp.MustCompile(`\b0(\w)`)

// bootpdMAC drops each byte's leading zero, as bootpd does.
func bootpdMAC(address string) string {
	return leadingZero.ReplaceAllString(strings.ToLower(address), "$1")
}

// FormatLeases returns the content of /var/db/dhcpd_leases.
func FormatLeases(leases []Lease) []byte {
	var file []byte
	for _, lease := range leases {
		file = fmt.Appendf(file, "{\n\tname=stand-in\n\tip_address=%s\n\thw_address=1,%s\n\tidentifier=1,%[2]s\n\tlease=%#x\n}\n",
			lease.Address, bootpdMAC(lease.MAC), time.Now().Add(24*time.Hour).Unix())
	}
	return file
}

// ip prints any lease for the VM's MAC address, whether or not the VM runs. It looks once a second,
// and a miss takes a second even without --wait.
func (s store) ip(args arguments) error {
	if args.has("--resolver") && args.value("--resolver") != "dhcp" {
		return tool.Unmodelled("the resolver %s", args.value("--resolver"))
	}
	seconds, err := args.number("--wait", 16, 0)
	if err != nil {
		return err
	}
	v, err := s.open(args.operands[0])
	if err != nil {
		return err
	}
	c, err := v.config()
	if err != nil {
		return err
	}
	entry := regexp.MustCompile(`ip_address=(.*)\n\thw_address=1,` + regexp.QuoteMeta(bootpdMAC(c.MACAddress)) + `\n`)
	for range max(seconds, 1) {
		leases, _ := os.ReadFile(spec.Leases) // no file means no lease
		if found := entry.FindSubmatch(leases); found != nil {
			fmt.Printf("%s\n", found[1])
			return nil
		}
		time.Sleep(time.Second)
	}
	if v.pid() == 0 {
		return tool.Exit(1, "no IP address found, is your VM running?")
	}
	return tool.Exit(1, "no IP address found")
}
