package main

import (
	"context"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

func snapshotCommands() []command {
	return []command{{
		name: "snapshot", args: "save|restore|delete NAME, or list", minArgs: 1, maxArgs: 2,
		summary:     "keep a copy of the VM, or go back to one",
		checkInTest: notInTests("snapshot", "each test starts clean; put what all of them need in the script of --setup"),
		details: "A snapshot outlives its VM and cannot be overwritten; `vm-up --from NAME` makes\n" +
			"a new VM of it. Under QEMU it holds the memory, so open windows come back. Under\n" +
			"Tart it holds the disk, and the guest restarts.",
		flags: []cli.Flag{switchFlag("memory", "Tart: save the memory too, of a VM booted with --suspendable"), keychainFlag()},
		parse: parseSnapshot,
	}}
}

func parseSnapshot(c *cli.Context) (job, error) {
	verb, err := api.ParseChoice("the first argument", c.Args().First(), "save", "restore", "delete", "list")
	switch {
	case err != nil:
		return nil, err
	case c.Bool("memory") && verb != "save":
		return nil, api.Errorf(api.Usage, "--memory goes with `snapshot save`")
	case verb == "list" && c.NArg() > 1:
		return nil, api.Errorf(api.Usage, "snapshot list takes no name")
	case verb == "list":
		return jobFunc(listSnapshots), nil
	case c.NArg() < 2:
		return nil, api.Errorf(api.Usage, "snapshot %s needs the snapshot's name", verb)
	}
	act := map[string]func(api.Host, context.Context, api.SnapshotRequest) error{
		"save": api.Host.SaveSnapshot, "restore": api.Host.RestoreSnapshot, "delete": api.Host.DeleteSnapshot,
	}[verb]
	name, err := parseName(c.Args().Get(1))
	req, fromStdin := api.SnapshotRequest{Snapshot: name, Memory: c.Bool("memory")}, c.Bool("keychain-stdin")
	return jobFunc(func(ctx context.Context, s *session) (err error) {
		req.Target = s.target
		if req.Keychain, err = s.keychain(fromStdin); err != nil {
			return err
		}
		return act(s.host(), ctx, req)
	}), err
}

func listSnapshots(ctx context.Context, s *session) error {
	list, err := s.host().ListSnapshots(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "VM", "BACKEND", "OWNER", "AGE", "MEMORY", "PROVISIONED", "NOTE"}}
	for _, snapshot := range list {
		age := ""
		if !snapshot.Created.IsZero() {
			age = roughly(time.Since(snapshot.Created))
		}
		note := snapshot.Problem
		if note == "" && snapshot.Temporary {
			note = "temporary"
		}
		rows = append(rows, []string{string(snapshot.Name), string(snapshot.VM), string(snapshot.Backend), string(snapshot.Owner),
			age, yesNo(snapshot.Memory), yesNo(snapshot.Provisioned), note})
	}
	return report(s, neverNil(list), func(w io.Writer) error { return printTable(w, rows) })
}
