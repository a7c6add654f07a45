package main

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

func lifecycleCommands() []command {
	return []command{{
		name:    "vm-up",
		summary: "create the VM if need be, boot it, and print its address",
		details: "Returns when the desktop is usable, or for a guest without one when SSH answers.\n" +
			"It is safe to repeat. The VM remembers its settings, and one that differs from\n" +
			"the running VM's is an error. With --ssh it attaches a machine that already runs.",
		flags: append(upFlags(), ttlFlag(), waitFlag("")),
		parse: parseUp(func(ctx context.Context, s *session, req api.UpRequest) error {
			status, err := s.host().Up(ctx, req)
			if err != nil {
				return err
			}
			return report(s, status, func(w io.Writer) error { return printAddress(w, status) })
		}),
	}, {
		name:        "vm-create",
		summary:     "clone the image, unless the VM exists",
		checkInTest: notInTests("vm-create", "remove it: `tart-remote test` makes the VM"),
		flags:       append(upFlags(), ttlFlag()),
		parse:       parseUp(func(ctx context.Context, s *session, req api.UpRequest) error { return s.host().Create(ctx, req) }),
	}, {
		name: "cancel-pull", args: "IMAGE", minArgs: 1, maxArgs: 1,
		summary:        "end the pull of a Tart image, and delete what it has downloaded",
		ignoresNamedVM: true,
		details: "A pull goes on in the background when vm-up is interrupted, and doctor shows it.\n" +
			"While a command of another owner, or of none, waits for it, this needs --force.",
		parse: func(c *cli.Context) (job, error) {
			image := c.Args().First()
			if image == "" {
				return nil, api.Errorf(api.Usage, "the image's name is empty")
			}
			return jobFunc(func(ctx context.Context, s *session) error {
				return s.host().CancelPull(ctx, api.CancelPullRequest{Target: s.target, Image: image})
			}), nil
		},
	}, {
		name:    "vm-ip",
		summary: "print the running VM's address",
		details: "Under QEMU this is the forwarded SSH port, as 127.0.0.1:PORT. For an attached\n" +
			"machine it is the ssh destination, and on Orchard the VM's name in the cluster.",
		parse: always(showAddress),
	}, {
		name:    "vm-status",
		summary: "print key=value lines about the VM, also about an absent one",
		parse:   always(showStatus),
	}, {
		name: "ls", aliases: []string{"vm-list"},
		summary:        "list every VM on the host",
		ignoresNamedVM: true,
		parse:          always(listVMs),
	}, {
		name:    "vm-down",
		summary: "sync the guest's disk and stop the VM",
		details: "A guest with no SSH is asked through ACPI. If a guest cannot be synced or does\n" +
			"not shut down, only --force cuts the power. An attached machine is only detached.\n" +
			"A VM on Orchard cannot be stopped, only deleted.",
		parse: always(func(ctx context.Context, s *session) error { return s.host().Down(ctx, s.target) }),
	}, {
		name:        "vm-gc",
		summary:     "stop the VM and delete it",
		checkInTest: notInTests("vm-gc", "remove it: `tart-remote test` deletes the VM"),
		details: "It also deletes every VM whose time to live has run out. An attached machine is\n" +
			"only detached and forgotten.",
		flags: []cli.Flag{switchFlag("expired", "delete only the VMs whose time to live has run out, and print nothing if there are none")},
		parse: func(c *cli.Context) (job, error) {
			if c.Bool("expired") {
				return jobFunc(func(ctx context.Context, s *session) error { return s.host().Reap(ctx) }), nil
			}
			return jobFunc(func(ctx context.Context, s *session) error { return s.host().Delete(ctx, s.target) }), nil
		},
	}, {
		name:    "eject",
		summary: "remove a QEMU guest's ISOs",
		parse:   always(func(ctx context.Context, s *session) error { return s.host().Eject(ctx, s.target) }),
	}}
}

// upFlags are the flags of every command that may create a VM.
func upFlags() []cli.Flag {
	return slices.Concat(settingsFlags(), []cli.Flag{
		textFlag("from", "make the VM as a copy of this `SNAPSHOT`", "TART_FROM"),
		withDefault(textFlag("timeout", "give the boot this much `TIME`", "TART_BOOT_TIMEOUT"), "10m"),
		keychainFlag(),
	})
}

func ttlFlag() cli.Flag {
	return textFlag("ttl", "make a disposable VM, deleted once unused for this `TIME`", "TART_TTL")
}

func waitFlag(fallback string) cli.Flag {
	return withDefault(textFlag("wait", "on a full host, queue for up to this `TIME`", "TART_WAIT"), fallback)
}

// parseUp reads upFlags, --ttl and --wait, and gives use the whole request.
func parseUp(use func(context.Context, *session, api.UpRequest) error) func(*cli.Context) (job, error) {
	return func(c *cli.Context) (job, error) {
		settings, err := readSettings(c)
		req := api.UpRequest{Settings: settings}
		err = cmp.Or(err,
			parseFlag(c, "from", &req.From, parseName),
			parseFlag(c, "timeout", &req.Timeout, api.ParseDuration),
			parseFlag(c, "ttl", &req.TTL, parseTTL),
			parseFlag(c, "wait", &req.Wait, api.ParseDuration))
		fromStdin := c.Bool("keychain-stdin")
		return jobFunc(func(ctx context.Context, s *session) (err error) {
			req.Target, req.Registry = s.target, s.registryLogin
			if req.Keychain, err = s.keychain(fromStdin); err != nil {
				return err
			}
			return use(ctx, s, req)
		}), err
	}
}
