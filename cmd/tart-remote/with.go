package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"os/exec"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/provision"
)

const (
	// defaultLease frees the slot of a killed job within two minutes.
	defaultLease     = 90 * time.Second
	renewalsPerLease = 6
	defaultJobWait   = time.Hour
	cleanUpLimit     = 5 * time.Minute
)

func withCommands() []command {
	return []command{{
		name: "with", args: "-- COMMAND...", minArgs: 1, maxArgs: anyNumber, words: flagsFirst, passesExitCode: true,
		summary: "run a command on this machine with a VM of its own, and delete the VM",
		details: "It queues for a slot, makes a VM with a new name, provisions it if need be, and runs\n" +
			"COMMAND with TART_VM set. If `with` is killed, the VM goes when its lease runs out.\n" +
			"With --ssh it queues for that machine, attaches it without provisioning, and detaches it.",
		flags: append(upFlags(),
			waitFlag(defaultJobWait.String()),
			withDefault(textFlag("ttl", "the lease, renewed while COMMAND runs: the VM outlives a killed job by this `TIME`"), defaultLease.String()),
			provisionFlag(),
			textFlag("artifacts", "on failure, save a screenshot and the logs in this `FOLDER`", "TART_ARTIFACTS"),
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
	if err := j.prepareArtifacts(); err != nil {
		return err
	}
	s.target.VM, s.target.Leaseholder = jobName(s.target.VM), true
	req.Target, req.TTL, req.Wait = s.target, cmp.Or(req.TTL, defaultLease), cmp.Or(req.Wait, defaultJobWait)

	status, err := provision.Boot(ctx, s.host(), req, script)
	videoLeft := false
	defer func() {
		if videoLeft {
			api.Warnf(ctx, "%[1]s keeps the video until its lease of %[2]s runs out; run `tart-remote record stop --vm %[1]s OUT`", s.target.VM, req.TTL)
		} else {
			deleteVM(ctx, s, status.Exists)
		}
	}()
	lease, endLease := context.WithCancel(context.WithoutCancel(ctx))
	defer endLease()
	go renewLease(lease, s.machine(), req.TTL)
	if err == nil {
		err = j.work(ctx, s)
	}
	if err != nil && j.artifacts != "" {
		videoLeft = j.saveArtifacts(lease, s, status.Running)
	}
	return err
}

func deleteVM(ctx context.Context, s *session, wasUp bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
	defer cancel()
	if err := s.host().Delete(ctx, s.target); err != nil && wasUp {
		api.Warnf(ctx, "%s stays until its lease runs out: %v", s.target.VM, err)
	}
}

// jobName is new, and starts with the VM's name if one was given.
func jobName(given api.Name) api.Name {
	if given == api.DefaultVM {
		given = "job"
	}
	suffix := "-" + strings.ToLower(rand.Text()[:8])
	return given[:min(len(given), api.MaxNameLength-len(suffix))] + api.Name(suffix)
}

func renewLease(ctx context.Context, machine api.Machine, lease time.Duration) {
	ticker := time.NewTicker(max(lease, time.Second) / renewalsPerLease)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// The next renewal may get through, and the command meets a lost VM itself.
			_ = machine.Touch(ctx)
		}
	}
}

func (j ciJob) work(ctx context.Context, s *session) error {
	if j.record {
		if err := s.machine().StartRecording(ctx); err != nil {
			return err
		}
	}
	return passOn(j.runCommand(ctx, s))
}
