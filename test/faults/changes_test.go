package faults_test

import (
	"archive/tar"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

// A change is a task of the host's own, which takes a VM's or a snapshot's lock.
var changes = []func(*round, *job){stopping, starting, saving, saving, restoring, restoring, forgetting, creating, deleting}

const (
	// otherVM never runs.
	otherVM        = "y"
	snapshotPrefix = "tart-remote.snapshot."
)

func stopping(_ *round, j *job) { j.args, j.takes = []string{"vm-down"}, 400*time.Millisecond }

func starting(r *round, j *job) {
	j.args, j.takes, j.writes = []string{"vm-up"}, 1500*time.Millisecond, true
	j.prepare = func() { r.run("vm-down").OK(r.t) }
}

func saving(r *round, j *job) {
	name := fmt.Sprint("s", r.number)
	j.args, j.takes, j.writes = []string{"snapshot", "save", name}, 1200*time.Millisecond, true
	j.check = func() {
		if j.worked() || slices.Contains(r.listSnapshots(), name) {
			r.snapshots[name] = r.noteIn(snapshotPrefix + name)
			assert.True(r.t, r.snapshots[name] == r.note() || r.fault.stopsVM, "the snapshot holds %q", r.snapshots[name])
		}
	}
}

func (r *round) pickSnapshot() string {
	names := slices.Sorted(maps.Keys(r.snapshots))
	return names[int(r.random.Float64()*float64(len(names)))]
}

func restoring(r *round, j *job) {
	j.args, j.takes, j.writes = []string{"snapshot", "restore", r.pickSnapshot()}, 1200*time.Millisecond, true
}

// forgetting deletes a snapshot. It makes one first, so that the base stays.
func forgetting(r *round, j *job) {
	j.args, j.takes = []string{"snapshot", "delete", "doomed"}, 100*time.Millisecond
	j.prepare = func() {
		r.run("vm-create", "--vm", otherVM, "--from", baseSnapshot).OK(r.t)
		r.run("snapshot", "save", "doomed", "--vm", otherVM).OK(r.t)
		r.run("vm-gc", "--vm", otherVM).OK(r.t)
	}
	j.check = func() {
		if slices.Contains(r.listSnapshots(), "doomed") {
			assert.False(r.t, j.worked(), "the snapshot is still there")
			assert.Equal(r.t, baseSnapshot, r.noteIn(snapshotPrefix+"doomed"))
			r.run(j.args...).OK(r.t)
		}
	}
}

func creating(r *round, j *job) {
	j.args, j.takes, j.writes = []string{"vm-create", "--vm", otherVM, "--from", baseSnapshot}, 200*time.Millisecond, true
	j.check = func() { assert.True(r.t, r.removeOtherVM() || !j.worked(), "the new VM is missing") }
}

func deleting(r *round, j *job) {
	j.args, j.takes = []string{"vm-gc", "--vm", otherVM}, 100*time.Millisecond
	j.prepare = func() { r.run("vm-create", "--vm", otherVM, "--from", baseSnapshot).OK(r.t) }
	j.check = func() { assert.False(r.t, r.removeOtherVM() && j.worked(), "the VM is still there") }
}

// removeOtherVM requires that VM to be absent, or else whole and its owner's.
func (r *round) removeOtherVM() (existed bool) {
	var status api.Status
	require.NoError(r.t, json.Unmarshal([]byte(r.run("vm-status", "--json", "--vm", otherVM).OK(r.t).Stdout), &status))
	if status.Exists {
		assert.EqualValues(r.t, owner, status.Owner)
		assert.Equal(r.t, baseSnapshot, r.noteIn(otherVM))
		r.run("vm-gc", "--vm", otherVM).OK(r.t)
	}
	return status.Exists
}

func (r *round) listSnapshots() (names []string) {
	var list []api.Snapshot
	require.NoError(r.t, json.Unmarshal([]byte(r.run("snapshot", "list", "--json").OK(r.t).Stdout), &list))
	for _, snapshot := range list {
		assert.Empty(r.t, snapshot.Problem)
		names = append(names, string(snapshot.Name))
	}
	return names
}

// noteIn reads a Tart VM's whole disk, which on the stand-in is an archive, and returns its note.
func (r *round) noteIn(vm string) (note string) {
	disk, err := os.Open(r.mac.Path("~/.tart/vms/" + vm + "/disk.img"))
	require.NoError(r.t, err)
	defer disk.Close()
	files := tar.NewReader(disk)
	for file, err := files.Next(); err != io.EOF; file, err = files.Next() {
		require.NoError(r.t, err, "the disk of %s is torn", vm)
		if file.Name == "."+spec.GuestHome+"/note" {
			content, _ := io.ReadAll(files) // Next meets any error again
			note = string(content)
		}
	}
	return note
}

// checkVM requires the guest to have its files, and what it wrote before the round.
func (r *round) checkVM() {
	note, allowed := r.guest().ReadFile("~/note"), []string{r.note()}
	if r.change != nil && slices.Contains(r.change.args, "restore") {
		if allowed = append(allowed, r.snapshots[r.change.args[2]]); r.change.worked() {
			allowed = allowed[1:]
		}
	}
	// A power cut takes what was not synced, and a restore means to.
	if !r.fault.stopsVM || len(allowed) == 1 && allowed[0] != r.note() {
		assert.Contains(r.t, allowed, note)
	}
	assert.True(r.t, maps.Equal(r.parcel, testkit.Tree(r.t, r.guest().Path("~/parcel"))), "the guest's files have changed")
}

// checkSnapshots requires every snapshot to be as it was saved, and keeps only a few.
func (r *round) checkSnapshots() {
	if r.change == nil {
		return
	}
	assert.ElementsMatch(r.t, slices.Collect(maps.Keys(r.snapshots)), r.listSnapshots())
	for name, note := range r.snapshots {
		assert.Equal(r.t, note, r.noteIn(snapshotPrefix+name))
		if name != baseSnapshot && len(r.snapshots) > 2 {
			r.run("snapshot", "delete", name).OK(r.t)
			delete(r.snapshots, name)
		}
	}
}
