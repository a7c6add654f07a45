package pages_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/results"
	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// matches are what the first group of a pattern finds.
func matches(page, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestFailuresComeFirstAndOnlyTheyAreOpen(t *testing.T) {
	page := prepare(t, t.TempDir()).write(results.Run{Tests: []results.Test{
		{Name: "good", Attempts: []results.Attempt{passed(1, 1)}},
		{Name: "late", Unfinished: true},
		{Name: "shaky", Attempts: []results.Attempt{failed(1), passed(1, 2)}},
		{Name: "bad", Attempts: []results.Attempt{failed(1)}},
	}})
	assert.Contains(t, page, "<title>Test report: 1 failed, 1 flaky, 1 not run, 1 passed</title>")
	assert.Equal(t, []string{`failed" id="test-4" open`, `flaky" id="test-3" open`, `not-run" id="test-2"`, `passed" id="test-1"`}, matches(page, `<details class="test (.*)>`))
	assert.Equal(t, []string{"bad", "shaky", "late", "good"}, matches(page, `class="name"><bdi dir="ltr">(\w+)`))
	assert.Equal(t, []string{"Try 1"}, matches(page, `<a class="failed" href="#test-3-attempt-1".*>(.+)</a>`))
	assert.Contains(t, page, "Try 2 passed in 1.00 s")
	_, passing, _ := strings.Cut(page, `<section id="passed">`)
	assert.Equal(t, []string{"key a", "expect Saved"}, matches(passing, `class="command">(.*?)<`))
}

func TestAHundredRepetitionsShowEachFailingCommandOnce(t *testing.T) {
	test := results.Test{Name: "shaky"}
	for i := 1; i <= 100; i++ {
		attempt := passed(i, 1)
		if i%10 == 0 {
			attempt = failed(i)
		}
		if i == 30 { // the same line, reached through another include
			attempt.Failure.Place.IncludedAt = &script.Place{Line: 9}
		}
		if i == 50 {
			attempt.Steps, attempt.Failure.Step = nil, attempt.Steps[0]
		}
		test.Attempts = append(test.Attempts, attempt)
	}
	page := prepare(t, t.TempDir()).write(results.Run{Tests: []results.Test{test}})
	assert.Contains(t, page, "failed 10 of 100 attempts")
	assert.Equal(t, []string{"8 more failures"}, matches(page, `<summary>(.*) of the same command`))
	assert.Equal(t, []string{"test-1-attempt-10", "test-1-attempt-50"}, matches(page, `(?m)^<article id="(.*)">`))
	assert.Len(t, matches(page, `(passed in)`), 1)
	links := matches(page, `href="#(test-.*?)"`)
	assert.Len(t, links, 10)
	assert.ElementsMatch(t, links, matches(page, `<article id="(.*)">`))
}

func TestThePageGrowsLinearlyAndStartsAsAnOverview(t *testing.T) {
	r := prepare(t, t.TempDir())
	pageOf := func(tests int) string {
		var run results.Run
		for i := range tests {
			run.Tests = append(run.Tests, results.Test{Name: fmt.Sprint(i), Attempts: []results.Attempt{failed(1), passed(1, 2)}})
		}
		return r.write(run)
	}
	empty, large := len(pageOf(0)), pageOf(200)
	assert.InDelta(t, 10, float64(len(large)-empty)/float64(len(pageOf(20))-empty), 0.2)
	assert.NotContains(t, large, " open>")
}

func TestASmallChangeIsEnlargedInEachPicture(t *testing.T) {
	r := prepare(t, t.TempDir())
	run := r.fullRun("")
	run.Tests[0].Attempts[0].Failure.Evidence.Changes = api.Changes{
		PictureSize: api.Size{Width: 800, Height: 500},
		Areas:       []api.Rect{{X: 300, Y: 200, Width: 8, Height: 12}, {Y: 300, Width: 800, Height: 200}},
	}
	page := r.write(run)
	assert.Equal(t, slices.Repeat([]string{"240 174 128 64"}, 3), matches(page, `class="close-up" viewBox="(.*?)"`))
	assert.Equal(t, []string{"expected", "actual", "difference"}, matches(page, `<image href="files/.*-(\w+).png" width="800" height="500"`))
}

func TestControlCharactersAreShownAndATerminalsColoursAreNot(t *testing.T) {
	attempt := failed(1)
	attempt.Failure.Command, attempt.Failure.Output = "type a\x1bb\x00\xff", "\x1b[31mred\x1b[0m\r\n\x9bnext\a\n"
	page := prepare(t, t.TempDir()).write(results.Run{Tests: []results.Test{{Attempts: []results.Attempt{attempt}}}})
	assert.True(t, utf8.ValidString(page))
	assert.Contains(t, page, ">type a␛b␀\uFFFD<")
	assert.Contains(t, page, ">red\n\uFFFDnext␇<")
}

func TestRightToLeftWordsDoNotReorderTheirLine(t *testing.T) {
	page := prepare(t, t.TempDir()).write(results.Run{Notes: []string{`menu "حفظ 2 باسم" 339,179`}})
	assert.Contains(t, page, `menu &#34;<bdi>حفظ 2 باسم</bdi>&#34; 339,179`)
}
