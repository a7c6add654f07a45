package bench_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/cluster"
)

func orchard(b *testing.B) {
	b.Run("actions", orchardActions)

	const few, many = 50, 500
	var costs [2]queueCost
	for i, jobs := range []int{few, many} {
		b.Run(fmt.Sprint(jobs, " jobs"), func(b *testing.B) { costs[i] = measureQueue(b, jobs) })
	}
	t := newTable("Requests to Orchard's controller, by the number of waiting jobs", "While the jobs", count(few)+" jobs", count(many)+" jobs", "Ratio", "Target")
	for i, phase := range []string{"join the queue", "wait for two minutes", "are cancelled"} {
		// A tenth is allowed for the jobs that look at the cluster while others are still joining.
		ratio := float64(costs[1][i]) / float64(costs[0][i])
		t.add(phase, count(costs[0][i]), count(costs[1][i]), times(ratio), verdict("linear", ratio <= 1.1*many/few))
	}
	t.print(b)
}

func orchardActions(b *testing.B) {
	const delay = 300 * time.Millisecond
	c := cluster.New(b, cluster.Options{Workers: []cluster.Worker{{Name: "one", Slots: 1}}})
	me := c.Caller(b)
	me.Run("vm-up", "--display", "1280x800").OK(b)
	guest := c.Guest("x")
	typed := guest.Witness().OpenTypescript()
	calls := func() int { // the notes of use go by the clock
		return len(slices.DeleteFunc(c.Requests(), func(r cluster.Request) bool { return strings.Contains(r.Body, "tart-remote.use") }))
	}

	t := newTable("A warm action on Orchard", "Work", "Runs", "Loopback, ms", "Round trips", "REST calls", "Target")
	keys, pointer := 0, ""
	for _, args := range [][]string{{"key", "a"}, {"click"}, {"screenshot", "-"}} { // a click may take the focus away
		action := func() {
			aimed := testkit.Aimed(args...)
			switch me.Run(aimed...).OK(b); args[0] {
			case "key":
				keys++
			case "click":
				pointer = "x:" + aimed[1] + " y:" + aimed[2] + " "
			}
		}
		before := calls()
		near := race{rounds: 30}.run(action)[0]
		c.SetDelay(delay)
		far := race{rounds: 3}.run(action)[0]
		c.SetDelay(0)
		trips, rest := int(math.Round((slices.Min(far)-slices.Min(near))/float64(delay.Milliseconds()))), calls()-before
		t.add("`"+args[0]+"`", count(len(near)), near.String(), count(trips), count(rest), verdict("one round trip and no REST call", trips == 1 && rest == 0))
	}
	guest.Witness().AwaitFile(typed, strings.Repeat("a", keys))
	require.Contains(b, guest.Shell("xdotool getmouselocation"), pointer)
	t.print(b)
}

// queueCost is the requests of each phase.
type queueCost [3]int

// measureQueue runs the jobs on one machine, where they could also ask about each other's records.
func measureQueue(b *testing.B, jobs int) (cost queueCost) {
	c := cluster.New(b, cluster.Options{Workers: []cluster.Worker{{Name: "one", Slots: 2}}})
	me := c.Caller(b).With("TART_IMAGE=" + cluster.BareImage)
	for _, name := range []string{"first", "second"} {
		holder := me.Start("with", "--vm", name, "--ttl", "6s", "--", "sh", "-c", "echo working >&2; exec sleep 10000")
		testkit.Eventually(b, "the holder works", func() bool { return strings.Contains(holder.Stderr(), "working") })
	}
	time.Sleep(10 * time.Second) // only a VM that is older than its lease is asked about
	seen := len(c.Requests())
	phase := func() int {
		before := seen
		seen = len(c.Requests())
		return seen - before
	}

	// Ten at a time, or two cores would make the first jobs wait for minutes before the last has joined.
	var waiting []*testkit.Process
	for batch := range slices.Chunk(make([]struct{}, jobs), 10) {
		for range batch {
			waiting = append(waiting, me.Start("with", "--", "true"))
		}
		for _, job := range waiting[len(waiting)-len(batch):] {
			testkit.Eventually(b, "the job is queued", func() bool {
				require.True(b, job.Running(), job.Stderr())
				return strings.Contains(job.Stderr(), "in the queue")
			})
		}
	}
	cost[0] = phase()
	time.Sleep(2 * time.Minute) // longer than a lease
	cost[1] = phase()
	require.Len(b, c.VMs(), 2+jobs)
	for batch := range slices.Chunk(waiting, 10) {
		for _, job := range batch {
			job.Signal(syscall.SIGTERM)
		}
		for _, job := range batch {
			job.Wait()
		}
	}
	cost[2] = phase()
	require.Len(b, c.VMs(), 2)
	return cost
}
