package apps_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
)

// TEST_CASES sets the least number of cases over both browsers, and TEST_SEED picks the pages.
func TestGeneratedPages(t *testing.T) {
	seed, browsers := testkit.Setting(t, "TEST_SEED", 1), apps.Browsers()
	perRound := len(kinds) * len(browsers)
	rounds := (testkit.Setting(t, "TEST_CASES", 2*perRound) + perRound - 1) / perRound
	total := &tally{}
	t.Cleanup(func() { total.judge(t) })

	inParallel(t, browsers, func(t *testing.T, browser apps.Browser) {
		var pages []appCase[*apps.Tab]
		for round := range rounds {
			number := round*len(browsers) + slices.Index(browsers, browser)
			pages = append(pages, appCase[*apps.Tab]{fmt.Sprint("page-", number), func(u user, tab *apps.Tab) {
				html, cases := generatePage(seed, number)
				repeat := fmt.Sprintf("TEST_SEED=%d TEST_CASES=%d scripts/test ./test/apps -v -run", seed, (round+1)*perRound)
				askAll(show(u, tab, html), html, cases, repeat, total)
			}})
		}
		runCases(t, func(d apps.Desktop) *apps.Tab { return d.OpenBrowser(browser) }, pages)
	})
}

// askAll runs each case of a page as a subtest. A miss fails none, because only the share counts.
func askAll(p page, html string, cases []generatedCase, repeat string, total *tally) {
	p.tab.Eval(p.t, readFile(p.t, "testdata/oracle.js"), nil)
	wholePage := p.t.Name()
	for n, c := range cases {
		p.t.Run(fmt.Sprintf("%d-%s", n+1, c.kind), func(t *testing.T) {
			got := ask(page{user: user{t, p.In(t)}, tab: p.tab}, c)
			report := fmt.Sprintf("%s: %s\ntart-remote %s\nexit %d: %s\nthe page received %q, and says %+v\nthe case: %s%s\nits change: %s\n"+
				"repeat it: %s '%s$'\nwith the scrolling of the cases before it: %[11]s '%[13]s$'",
				t.Name(), got.outcome(), shellescape.QuoteCommand(got.args), got.Code, strings.TrimSpace(got.Stderr), got.events, got.atEnd,
				c.html, c.status, cmp.Or(c.change, "none"), repeat, strings.Replace(t.Name(), wholePage, wholePage+"$", 1), wholePage)
			total.add(got, report)
			switch got.outcome() {
			case wrongClick, falsePass:
				t.Errorf("%s\nthe page:\n%s", report, html)
			case missed:
				t.Logf("%s\nthe page:\n%s", report, html)
			}
		})
	}
}

// verdict is the answer of testdata/oracle.js.
type verdict struct {
	// Holds says that the control can be clicked, or that the condition is true.
	Holds   bool
	Matches int
	// Target is the id of the only match, if that is enabled.
	Target string
}

// answer is what one case's command did.
type answer struct {
	testkit.Result
	args   []string
	events []string
	// atExit is the verdict as the command ended, and atEnd is that once the page was at rest.
	atExit, atEnd verdict
}

func ask(p page, c generatedCase) (got answer) {
	encoded, err := json.Marshal(c.question)
	require.NoError(p.t, err)
	judge := fmt.Sprintf("judge(%s)", encoded)

	var before verdict
	p.tab.Eval(p.t, judge, &before)
	timeout := briefly
	if before.Holds || c.change != "" {
		timeout = "5s"
	}
	if c.change != "" {
		p.tab.Eval(p.t, "changed = "+c.change+"; drawn()", nil)
	}
	got.args = append(c.args(), "--timeout", timeout)
	got.Result = p.VM.Run(got.args...)
	p.tab.Eval(p.t, judge, &got.atExit)
	if got.isClick() && got.Code == 0 {
		got.events = p.tab.Events.Take(2)
	}
	p.tab.Eval(p.t, "Promise.resolve(window.changed).then(drawn).then(() => "+judge+")", &got.atEnd)
	got.events = append(got.events, p.tab.Events.Take(0)...)
	require.Contains(p.t, []int{0, 1, 5}, got.Code, "%s", got.Result)
	return got
}

func (a answer) isClick() bool { return a.args[0] == "click" }

type outcome string

const (
	right      outcome = "right"
	wrongClick outcome = "wrong click"
	falsePass  outcome = "false pass"
	missed     outcome = "missed"
)

func (a answer) outcome() outcome {
	hit := a.isClick() && slices.Equal(a.events, []string{"press " + a.atEnd.Target, "click " + a.atEnd.Target})
	switch {
	case len(a.events) > 0 && !hit:
		return wrongClick
	case a.Code == 0 && a.isClick() && !hit, a.Code == 0 && !a.isClick() && !a.atExit.Holds:
		return falsePass
	case a.Code != 0 && a.atEnd.Holds:
		return missed
	}
	return right
}

// share counts the commands that should have succeeded, and those that did.
type share struct{ possible, done int }

func (s share) isEnough() bool { return s.done*100 >= s.possible*98 }

func (s share) String() string {
	return fmt.Sprintf("%d of %d (%.1f%%)", s.done, s.possible, 100*float64(s.done)/float64(max(s.possible, 1)))
}

// tally counts the outcomes in both browsers.
type tally struct {
	mu                              sync.Mutex
	cases, wrongClicks, falsePasses int
	clicks, checks                  share
	misses                          []string
}

func (s *tally) add(got answer, report string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cases++
	switch got.outcome() {
	case wrongClick:
		s.wrongClicks++
	case falsePass:
		s.falsePasses++
	case missed:
		s.misses = append(s.misses, report)
	}
	if !got.atEnd.Holds {
		return
	}
	counted := &s.checks
	if got.isClick() {
		counted = &s.clicks
	}
	counted.possible++
	if got.outcome() == right {
		counted.done++
	}
}

func (s *tally) judge(t *testing.T) {
	t.Logf("%d cases: %d wrong clicks, %d false passes; clicked %s of the controls that can be clicked; passed %s of the checks that hold",
		s.cases, s.wrongClicks, s.falsePasses, s.clicks, s.checks)
	if !s.clicks.isEnough() || !s.checks.isEnough() {
		t.Errorf("a share is under 98%%. The misses:\n\n%s", strings.Join(s.misses, "\n\n"))
	}
}
