// Package faults_test breaks things at random moments of a mixed workload on the stand-in Mac, and
// checks after each fault that nothing is lost, doubled, stuck or leaked. scripts/soak runs it long.
package faults_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	count = flag.Int("faults", 2*len(faults), "how many rounds to run, each with one fault")
	seed  = flag.Uint64("seed", 1, "with its number, decides a round's workload, fault and moment")
	first = flag.Int("first", 0, "the number of the first round")
	macs  = flag.Int("macs", 5, "how many stand-ins work side by side")
	limit = flag.Duration("for", 0, "begin no round after this time")
)

func TestNoFaultDoesLastingHarm(t *testing.T) {
	rounds := &schedule{began: time.Now()}
	var workers sync.WaitGroup
	for range *macs {
		workers.Go(func() {
			// A Mac on which a round has failed proves nothing more, so another takes its place.
			for number, more := rounds.take(); more; number, more = rounds.take() {
				var started bool
				t.Run("mac", func(t *testing.T) {
					rig := newRig(t)
					started = true
					for more && rounds.play(t, rig, number) {
						number, more = rounds.take()
					}
				})
				if !started {
					return
				}
			}
		})
	}
	workers.Wait()
	t.Log(rounds.summary())
}

// schedule hands out the rounds, and counts how they went.
type schedule struct {
	began time.Time
	taken atomic.Int64

	mu     sync.Mutex
	counts map[string]tally
}

// tally counts rounds. A fault misses if its target, such as a stopped VM's supervisor, is not there.
type tally struct{ rounds, missed, duringWork, failed int }

func (s *schedule) take() (number int, more bool) {
	n := int(s.taken.Add(1)) - 1
	return *first + n, n < *count && (*limit == 0 || time.Since(s.began) < *limit)
}

// faultOf deals the faults like a pack of cards, so that a short run meets each of them.
func faultOf(number int) fault {
	pack := rand.New(rand.NewPCG(^*seed, uint64(number/len(faults)))).Perm(len(faults))
	return faults[pack[number%len(faults)]]
}

func (s *schedule) play(t *testing.T, rig *rig, number int) bool {
	r := &round{number: number, fault: faultOf(number), random: rand.New(rand.NewPCG(*seed, uint64(number)))}
	passed := t.Run(fmt.Sprint(number, " ", r.fault.name), func(t *testing.T) {
		defer func() {
			if t.Failed() {
				t.Logf("seed %d; to repeat the round: go test ./test/faults -seed %[1]d -first %d -faults 1\n%s", *seed, number, r.story())
			}
		}()
		r.play(t, rig)
	})
	one := map[bool]int{true: 1}
	s.note(r.fault.name, tally{1, one[!r.struck], one[r.struck && r.duringWork], one[!passed]})
	return passed
}

func (s *schedule) note(name string, round tally) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts == nil {
		s.counts = map[string]tally{}
	}
	for _, row := range []string{name, "total"} {
		was := s.counts[row]
		s.counts[row] = tally{was.rounds + round.rounds, was.missed + round.missed, was.duringWork + round.duringWork, was.failed + round.failed}
	}
}

func (s *schedule) summary() string {
	var table strings.Builder
	fmt.Fprintf(&table, "seed %d\n%-28s %6s %6s %11s %6s\n", *seed, "fault", "rounds", "missed", "during work", "failed")
	for _, name := range slices.Sorted(maps.Keys(s.counts)) {
		row := s.counts[name]
		fmt.Fprintf(&table, "%-28s %6d %6d %11d %6d\n", name, row.rounds, row.missed, row.duringWork, row.failed)
	}
	return table.String()
}
