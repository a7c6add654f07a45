package ssh

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/sshclient"
	"tart-remote/pkg/wait"
)

// Two names for one machine would have two owners and two input locks, and no host
// can tell whether two destinations are one machine. So each attachment leaves a
// claim on the machine itself. A caller writes its own and then lists them all: of
// two that come at once, at least one sees the other and withdraws.

//go:embed claim.sh
var claimScript string

// claimID is new for each attachment.
type claimID string

// claims maps the live claims on a machine to descriptions of their holders.
type claims map[claimID]string

type claimVerb string

const (
	writeClaim   claimVerb = "write"
	renewClaim   claimVerb = "renew"
	removeClaims claimVerb = "remove"
)

const inUseFix = "queue with --wait 20m, or have the holder run `tart-remote vm-down` for its name; if the holder has gone, take the machine over with --force"

func runClaimScript(ctx context.Context, conn *guest.Conn, verb claimVerb, args ...string) (claims, error) {
	output, err := conn.Run(ctx, guest.Script{Text: claimScript, Args: append([]string{string(verb)}, args...), Timeout: 15 * time.Second, MaxOutput: 64 << 10})
	if _, ran := errors.AsType[*guest.ExitError](err); ran {
		return nil, api.Errorf(api.Failed, "cannot write to ~/.cache/tart-remote on the machine: %w", err)
	}
	return parseClaims(output.Text()), err
}

// claimLine also keeps a name that the machine has printed from being read as a path.
var claimLine = regexp.MustCompile(`(?m)^([A-Z0-9]+) (.*)$`)

func parseClaims(output string) claims {
	found := claims{}
	for _, line := range claimLine.FindAllStringSubmatch(output, -1) {
		found[claimID(line[1])] = line[2]
	}
	return found
}

// claimText is the claim's file. It outlasts the time to live by a minute or two,
// so it runs out only if no supervisor is there to renew or release it.
func claimText(spec backend.Spec) string {
	minutes := 0
	if spec.TTL > 0 {
		minutes = int(spec.TTL/time.Minute) + 2
	}
	host, _ := os.Hostname()
	text := fmt.Sprintf("%d %s on %s", minutes, spec.Name, host)
	if spec.Owner != "" {
		text += fmt.Sprintf(" (%s)", spec.Owner)
	}
	return text
}

func (b *Backend) marker(dir string, id claimID) string { return filepath.Join(b.dir, dir, string(id)) }

func (b *Backend) isMarked(dir string, id claimID) bool {
	_, err := os.Stat(b.marker(dir, id))
	return id != "" && err == nil
}

// holds reports whether this host holds a claim, as far as it knows.
func (b *Backend) holds(id claimID) bool { return b.isMarked(heldDir, id) }

// claim attaches the machine, unless another name has it. It stores rec.
func (b *Backend) claim(ctx context.Context, conn *guest.Conn, rec record, spec backend.Spec) error {
	if b.holds(rec.Claim) {
		err := b.renew(ctx, conn, rec)
		if err == nil {
			_, err := runClaimScript(ctx, conn, writeClaim, string(rec.Claim), claimText(spec)) // the time to live may have changed
			return cmp.Or(err, b.write(rec))
		} else if !errors.Is(err, errClaimLost) {
			return err
		}
	}
	if err := b.release(ctx, conn, rec); err != nil { // what a killed command has left
		return err
	}
	// The record comes first, so that after a kill vm-down still finds the claim.
	rec.Claim = claimID(rand.Text())
	if err := b.write(rec); err != nil {
		return err
	}
	present, err := runClaimScript(ctx, conn, writeClaim, string(rec.Claim), claimText(spec))
	if err == nil {
		delete(present, rec.Claim)
		err = b.removeOthers(ctx, conn, present, spec)
	}
	if err == nil {
		err = os.WriteFile(b.marker(heldDir, rec.Claim), nil, 0o600)
	}
	if err != nil {
		return errors.Join(err, b.release(ctx, conn, rec))
	}
	api.Logf(ctx, "attached %s as %s", rec.Destination, rec.Name)
	return nil
}

// removeOthers removes the claims that this host has given up, and with --force all.
func (b *Backend) removeOthers(ctx context.Context, conn *guest.Conn, others claims, spec backend.Spec) error {
	var notice time.Duration
	for id, holder := range others {
		switch {
		case b.isMarked(releasedDir, id):
		case spec.Force:
			api.Warnf(ctx, "taking the machine over from %s", holder)
			if !b.holds(id) { // this host's own names are detached at once
				notice = backend.RenewEvery + 2*time.Second
				api.Logf(ctx, "waiting %s for its host to notice and stop sending input", notice)
			}
		default:
			return backend.NoSlotError{Reason: api.Errorf(api.Refused, "%s is in use: it is attached as %s", spec.SSH, holder).WithFix("%s", inUseFix)}
		}
		if err := b.remove(ctx, conn, id); err != nil {
			return err
		}
	}
	return wait.Sleep(ctx, notice)
}

func (b *Backend) remove(ctx context.Context, conn *guest.Conn, id claimID) error {
	if _, err := runClaimScript(ctx, conn, removeClaims, string(id)); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(b.marker(heldDir, id)), os.RemoveAll(b.marker(releasedDir, id)))
}

// release gives the record's claim up, even after ctx has ended.
func (b *Backend) release(ctx context.Context, conn *guest.Conn, rec record) error {
	if rec.Claim == "" {
		return nil
	}
	if err := os.RemoveAll(b.marker(heldDir, rec.Claim)); err != nil {
		return err
	}
	if err := b.remove(context.WithoutCancel(ctx), conn, rec.Claim); err != nil {
		api.Warnf(ctx, "the claim stays on the machine, so other hosts may need --force to attach it: %v", err)
		_ = os.WriteFile(b.marker(releasedDir, rec.Claim), nil, 0o600) // without it, this host needs --force too
		return nil                                                     // the record keeps the claim, for the next vm-down to try again
	}
	rec.Claim = ""
	_ = b.write(rec) // releasing it again is harmless
	return nil
}

// Renew implements backend.Renewer.
func (b *Backend) Renew(ctx context.Context, spec backend.Spec, conn *guest.Conn) error {
	// A claim that never runs out is not worth waking the machine for, and repeating a
	// refused login could lock the account. The next command's login checks the claim.
	if !conn.Connected() && (spec.TTL == 0 || b.loginRefused.Load()) {
		return nil
	}
	rec, err := b.read(spec.Name)
	if err != nil {
		return err
	}
	err = b.renew(ctx, conn, rec)
	b.loginRefused.Store(errors.Is(err, sshclient.ErrRefused))
	return err
}

var errClaimLost = errors.New("is no longer attached")

func (b *Backend) renew(ctx context.Context, conn *guest.Conn, rec record) error {
	present, err := runClaimScript(ctx, conn, renewClaim, string(rec.Claim))
	if err != nil {
		return err
	}
	return b.checkStillOurs(rec, present)
}

// checkStillOurs detaches a name whose claim has gone from the machine.
func (b *Backend) checkStillOurs(rec record, present claims) error {
	if _, ours := present[rec.Claim]; ours {
		return nil
	}
	_ = os.Remove(b.marker(heldDir, rec.Claim)) // another process may have seen it first
	return api.Errorf(api.Refused, "%s %w as %s", rec.Destination, errClaimLost, rec.Name).WithFix("run `tart-remote vm-up --vm %s`", rec.Name)
}
