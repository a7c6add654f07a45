// Package queue hands out a host's slots, first come first served, with no
// server. A ticket is a locked file, so a waiter that dies leaves the queue.
package queue

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/lock"
)

// Queue is the line for a host's slots.
type Queue struct {
	Dir   string
	Slots int
	// Running names the VMs that take a slot now, whoever started them.
	Running func() ([]api.Name, error)
}

// Ticket is a place in the line. Once admitted it holds a slot, until Leave.
type Ticket struct {
	queue Queue
	entry
	held *lock.Lock
}

// entry is a ticket as others see it: the file NUMBER.VM.
type entry struct {
	path   string
	number int
	vm     api.Name
	stage  stage
}

// stage is kept as the ticket's size, which can change even on a full disk.
type stage int64

const (
	waiting stage = iota
	admitted
	// bounced: the hypervisor had no room although the count said it had.
	bounced
)

// Standing is how a ticket fares.
type Standing struct {
	Admitted bool
	// Holders have the slots, and Ahead are the waiters that came earlier.
	Holders, Ahead []api.Name
}

// Join takes the last place.
func (q Queue) Join(ctx context.Context, vm api.Name) (*Ticket, error) {
	t := &Ticket{queue: q, entry: entry{vm: vm, number: 1}}
	return t, q.withEntries(ctx, func(entries []entry) (err error) {
		if len(entries) > 0 {
			t.number = entries[len(entries)-1].number + 1
		}
		t.path = filepath.Join(q.Dir, fmt.Sprintf("%012d.%s", t.number, vm))
		t.held, err = lock.Try(t.path)
		return err
	})
}

// Try admits the ticket if there is a slot for it and for everyone ahead. A VM
// that runs already keeps its slot, which lets it restart without queueing.
func (t *Ticket) Try(ctx context.Context) (standing Standing, err error) {
	err = t.queue.withEntries(ctx, func(entries []entry) (err error) {
		// After the entries: a VM leaves the queue only once it runs.
		if standing.Holders, err = t.queue.Running(); err != nil {
			return err
		}
		blocked := false
		for _, e := range entries {
			earlier := e.number < t.number
			blocked = blocked || earlier && e.stage == bounced
			switch {
			case has(standing.Holders, e.vm):
			case e.stage == admitted:
				standing.Holders = append(standing.Holders, e.vm)
			case earlier:
				standing.Ahead = append(standing.Ahead, e.vm)
			}
		}
		standing.Admitted = has(standing.Holders, t.vm) || !blocked && len(standing.Holders)+len(standing.Ahead) < t.queue.Slots
		if !standing.Admitted || t.stage != waiting {
			return nil
		}
		return t.advance(admitted)
	})
	return standing, err
}

// Bounce notes that the hypervisor had no room after all. Until this ticket
// leaves, no later one is admitted to take the slot that it waits for.
func (t *Ticket) Bounce() error { return t.advance(bounced) }

func (t *Ticket) advance(to stage) error {
	t.stage = to
	return os.Truncate(t.path, int64(to))
}

// Leave gives the place up. It is safe to repeat.
func (t *Ticket) Leave() { t.held.Release() }

// Tidy clears away the tickets of the dead.
func (q Queue) Tidy(ctx context.Context) error {
	return q.withEntries(ctx, func([]entry) error { return nil })
}

func has(names []api.Name, name api.Name) bool {
	return slices.ContainsFunc(names, func(other api.Name) bool { return other.Key() == name.Key() })
}

// withEntries calls use with the live tickets in order, while nobody can join or
// be admitted.
func (q Queue) withEntries(ctx context.Context, use func([]entry) error) error {
	door, err := lock.Wait(ctx, filepath.Join(q.Dir, "door"))
	if err != nil {
		return err
	}
	defer door.Release()
	files, err := os.ReadDir(q.Dir)
	if err != nil {
		return err
	}
	var entries []entry
	for _, file := range files {
		digits, vm, _ := strings.Cut(file.Name(), ".")
		number, notTicket := strconv.Atoi(digits)
		path := filepath.Join(q.Dir, file.Name())
		if info, gone := file.Info(); notTicket == nil && gone == nil && lock.Held(path) {
			entries = append(entries, entry{path: path, number: number, vm: api.Name(vm), stage: stage(info.Size())})
		}
	}
	return use(entries)
}
