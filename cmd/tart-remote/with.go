package main

import (
	"context"
	"os/exec"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/lease"
	"tart-remote/pkg/api"
)

const cleanUpLimit = 5 * time.Minute

func withCommands() []command {
	return []command{{
		name: "with", args: "-- COMMAND...", minArgs: 1, maxArgs: anyNumber, words: flagsFirst, passesExitCode: true,
		summary:        "run a command on this machine with a VM of its own, and delete the VM",
		ignoresNamedVM: true, notInScripts: true,
		details: "It queues for a slot, makes a VM with a new name, provisions it if need be, and runs\n" +
			"COMMAND with TART_VM set. If `with` is killed, the VM goes when its lease runs out.\n" +
			"With --ssh it queues for that machine, attaches it without provisioning, and detaches it.",
		flags: append(leaseFlags(),
			textFlag("artifacts", "on failure, save a screenshot, the controls and the logs in this `FOLDER`", "TART_ARTIFACTS"),
			switchFlag("record", "add a video to the artifacts"),
		),
		parse: func(c *cli.Context) (job, error) {
			j := ciJob{argv: c.Args().Slice(), script: setting(c, "provision"), artifacts: setting(c, "artifacts"), record: c.Bool("record")}
			if j.record && j.artifacts == "" {
				return nil, api.Errorf(api.Usage, "--record needs --artifacts, the folder for the video")
			}
			return parseUp(j.run)(c)
		},
	}}
}

// leaseFlags are the flags of a command that has VMs of its own.
func leaseFlags() []cli.Flag {
	return append(upFlags(),
		waitFlag(lease.DefaultWait.String()),
		withDefault(textFlag("ttl", "the lease, renewed while the job runs: its VM outlives a killed job by this `TIME`"), lease.DefaultTTL.String()),
		provisionFlag(),
	)
}

// ciJob is a command that runs with a VM of its own.
type ciJob struct {
	argv              []string
	script, artifacts string
	record            bool
}

func (j ciJob) run(ctx context.Context, s *session, req api.UpRequest) error {
	// What can be wrong with the job itself shows before it has queued.
	script, err := readProvisionScript(j.script)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(j.argv[0]); err != nil {
		return api.Errorf(api.Usage, "%w", err)
	}
	if j.artifacts, err = prepareArtifacts(j.artifacts); err != nil {
		return err
	}
	vm, err := lease.Start(ctx, s.host(), req, script)
	s.target = vm.Target
	if err == nil {
		err = j.work(ctx, s)
	}
	if err != nil && j.artifacts != "" {
		if videoLeft := j.saveArtifacts(context.WithoutCancel(ctx), s, vm.Status.Running); videoLeft {
			api.Warnf(ctx, "%[1]s keeps the video until its lease of %[2]s runs out; run `tart-remote record stop --vm %[1]s OUT`", vm.VM, vm.TTL)
			vm.Abandon()
			return err
		}
	}
	vm.Delete(ctx)
	return err
}

func (j ciJob) work(ctx context.Context, s *session) error {
	if j.record {
		if err := s.machine().StartRecording(ctx); err != nil {
			return err
		}
	}
	return passOn(j.runCommand(ctx, s))
}
