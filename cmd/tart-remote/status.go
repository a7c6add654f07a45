package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"tart-remote/pkg/api"
)

func showAddress(ctx context.Context, s *session) error {
	status, err := s.host().Status(ctx, s.target.VM)
	switch {
	case err != nil:
		return err
	case !status.Running:
		return status.ErrNotRunning()
	case status.Settings.NoSSH:
		return api.Errorf(api.Failed, "%s has no address: it was made with --iso or --no-ssh", status.VM)
	case status.IP == "":
		return api.Errorf(api.Failed, "%s has no address yet", status.VM).WithFix("run `tart-remote vm-up`, which waits for it")
	}
	address := struct {
		IP string `json:"ip"`
	}{status.IP}
	return report(s, address, func(w io.Writer) error { return printAddress(w, status) })
}

func printAddress(w io.Writer, status api.Status) error {
	if status.IP == "" {
		return nil
	}
	return printLine(w, status.IP)
}

func showStatus(ctx context.Context, s *session) error {
	status, err := s.host().Status(ctx, s.target.VM)
	if err != nil {
		return err
	}
	return report(s, status, func(w io.Writer) error { return printLine(w, strings.Join(statusLines(status), "\n")) })
}

func statusLines(status api.Status) []string {
	lines := []string{
		"vm=" + string(status.VM), "exists=" + yesNo(status.Exists), "running=" + yesNo(status.Running),
		"provisioned=" + yesNo(status.Provisioned), "ip=" + status.IP, "state=" + string(status.State),
	}
	add := func(key, value string) {
		if value != "" {
			lines = append(lines, key+"="+oneLine(value))
		}
	}
	if !status.Exists {
		add("problem", status.Problem)
		return lines
	}
	add("backend", string(status.Backend))
	add("worker", status.Worker)
	add("reason", status.Reason)
	add("managed", yesNo(status.Managed))
	add("owner", string(status.Owner))
	add("ssh", status.Settings.SSH)
	add("image", cmp.Or(status.Settings.Image, status.Settings.ISO))
	if status.Settings.CPU > 0 {
		add("cpu", strconv.Itoa(status.Settings.CPU))
		add("memory", strconv.Itoa(status.Settings.MemoryMiB))
	}
	if status.Settings.Display != (api.Size{}) {
		add("display", status.Settings.Display.String())
	}
	if status.TTL > 0 {
		add("ttl", status.TTL.Duration().String())
		add("expires_in", expiresIn(status).String())
	}
	var drivers []string
	for _, choice := range status.Drivers {
		if name := string(choice.Driver); name != "" && !slices.Contains(drivers, name) {
			drivers = append(drivers, name)
		}
	}
	add("driver", strings.Join(drivers, ","))
	for _, choice := range status.Drivers {
		add("driver_"+string(choice.Ability), cmp.Or(string(choice.Driver), "none"))
		add("driver_"+string(choice.Ability)+"_why", choice.Why)
	}
	add("problem", status.Problem)
	return lines
}

func listVMs(ctx context.Context, s *session) error {
	list, err := s.host().List(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "STATE", "BACKEND", "OWNER", "AGE", "IDLE", "EXPIRES", "NOTE"}}
	for _, status := range list {
		var age, idle, expires, note string
		if status.Managed {
			age, idle = roughly(time.Since(status.Created)), roughly(status.Idle.Duration())
		} else {
			note = "not created by tart-remote"
		}
		if status.Attached {
			note = status.Settings.SSH
		}
		if status.Managed && status.Worker != "" {
			note = "on " + status.Worker
		}
		if status.TTL > 0 {
			expires = roughly(expiresIn(status))
		}
		rows = append(rows, []string{string(status.VM), string(status.State), string(status.Backend),
			string(status.Owner), age, idle, expires, cmp.Or(status.Problem, status.Reason, note)})
	}
	return report(s, neverNil(list), func(w io.Writer) error { return printTable(w, rows) })
}

func expiresIn(status api.Status) time.Duration { return max(0, status.TTL-status.Idle).Duration() }

// printTable lines rows up, with a dash in each empty cell.
func printTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(oneLine(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

// roughly writes a length of time in its largest whole unit.
func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", max(0, d)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
