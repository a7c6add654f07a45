package orchard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Orchard says the same of a VM that is next in line as of one that will never run. So
// the reason is worked out here, from its lists and its scheduler's rules. This only
// explains: what runs where is the controller's choice.

// survey is the cluster at one moment.
type survey struct {
	// vms has the oldest first, as the queue has.
	vms     []vm
	workers []worker
	now     time.Time
}

func (c *client) survey(ctx context.Context) (s survey, err error) {
	if s.vms, err = c.vms(ctx); err != nil {
		return s, err
	}
	slices.SortFunc(s.vms, func(a, b vm) int { return a.Created.Compare(b.Created) })
	s.workers, err = c.workers(ctx)
	s.now = c.now()
	return s, err
}

func (w worker) hasLabels(labels map[string]string) bool {
	for key, value := range labels {
		if w.Labels[key] != value {
			return false
		}
	}
	return true
}

// couldTake reports whether the VM fits the worker beside others.
func (w worker) couldTake(v vmSpec, others ...vm) bool {
	for resource, amount := range v.Resources {
		if amount == 0 {
			continue
		}
		for _, other := range others {
			amount += other.Resources[resource]
		}
		if amount > w.Resources[resource] {
			return false
		}
	}
	return w.Arch == v.Arch && w.Runtime == v.Runtime && w.hasLabels(v.Labels)
}

// position is where a queued VM stands.
type position struct {
	// number counts from 1.
	number int
	// hasRoom says that the controller should be about to place it.
	hasRoom bool
	// isFull says that some worker would take it once a VM has gone.
	isFull bool
	why    string
}

func (p position) String() string { return fmt.Sprintf("number %d in the queue: %s", p.number, p.why) }

func (s survey) positionOf(v vm) position {
	fitting := only(s.workers, func(w worker) bool { return w.couldTake(v.vmSpec) })
	ahead := only(s.vms, func(other vm) bool {
		return other.isQueued() && other.Created.Before(v.Created) &&
			slices.ContainsFunc(fitting, func(w worker) bool { return w.couldTake(other.vmSpec) })
	})
	p := position{number: len(ahead) + 1, why: "no worker of the cluster could take it"}
	var reasons []string
	for _, w := range fitting {
		holders := only(s.vms, func(other vm) bool { return other.Worker == w.Name && other.holdsResources() })
		switch trouble := w.trouble(s.now); {
		case trouble != "":
			reasons = append(reasons, trouble)
		case w.couldTake(v.vmSpec, holders...):
			p.hasRoom, p.why = true, fmt.Sprintf("the worker %s has room, and Orchard has yet to use it", w.Name)
			return p
		default:
			p.isFull = true
			reasons = append(reasons, fmt.Sprintf("%s is full with %s", w.Name, describeHolders(holders)))
		}
	}
	if len(reasons) > 0 {
		p.why = listSome(reasons)
	}
	return p
}

func describeHolders(holders []vm) string {
	const most = 2
	if len(holders) > most {
		return fmt.Sprintf("%d VMs", len(holders))
	}
	var each []string
	for _, v := range holders {
		each = append(each, v.describe())
	}
	return strings.Join(each, " and ")
}

func (v vm) describe() string {
	if owner := v.marks().owner; owner != "" {
		return fmt.Sprintf("%s (%s)", v.Name, owner)
	}
	return string(v.Name)
}

// whyWaiting is empty unless the VM is queued, or its worker is silent.
func (s survey) whyWaiting(v vm) string {
	if v.isQueued() {
		return s.positionOf(v).String()
	}
	for _, w := range s.workers {
		if w.Name == v.Worker && v.holdsResources() {
			return w.silence(s.now)
		}
	}
	return ""
}
