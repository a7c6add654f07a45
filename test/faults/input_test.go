package faults_test

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
)

// events returns what has reached the desktop in this round.
func (r *round) events(kinds ...spec.Kind) (events []standin.Event) {
	for _, boot := range r.boots {
		events = append(events, boot.Events(kinds...)...)
	}
	return events
}

// arrivedOnce requires a job's event at most once, and exactly once if the job has worked.
func (r *round) arrivedOnce(j *job, kind spec.Kind, match func(standin.Event) bool) {
	arrived := 0
	for _, event := range r.events(kind) {
		if match(event) {
			arrived++
		}
	}
	assert.True(r.t, arrived == 1 || arrived == 0 && !j.worked(), "%s arrived %d times: %v", j.args, arrived, r.events(kind))
}

// A token is a job's letter, the round's number and a full stop.
var tokenOrItsStart = regexp.MustCompile(`[a-z][0-9]*\.?|.`)

func typing(r *round, j *job) {
	j.text = fmt.Sprintf("%s%d.", j.letter, r.number)
	j.args, j.takes = []string{"type", j.text}, 300*time.Millisecond
}

func longTyping(r *round, j *job) {
	j.text = fmt.Sprintf("%s%060d.", j.letter, r.number) // more than one run of cliclick
	j.args, j.takes = []string{"type", j.text}, 1600*time.Millisecond
}

func pasting(r *round, j *job) {
	typing(r, j)
	j.args, j.takes = []string{"type", "--paste", j.text}, 1800*time.Millisecond
	j.check = func() { assert.Empty(r.t, r.guest().Desktop().Clipboard, "the clipboard was not given back") }
}

// checkTyping requires each token to have arrived once and whole. Of a job that has failed, only
// the start may have, or nothing.
func (r *round) checkTyping() {
	var typed strings.Builder
	for _, event := range r.events(spec.KeyDown, spec.Paste) {
		typed.WriteString(event.Text)
	}
	arrived := map[string]string{}
	for _, piece := range tokenOrItsStart.FindAllString(typed.String(), -1) {
		assert.NotContains(r.t, arrived, piece[:1], "doubled input in %q", &typed)
		arrived[piece[:1]] = piece
	}
	for _, j := range r.jobs {
		got := arrived[j.letter]
		assert.True(r.t, got == j.text || !j.worked() && strings.HasPrefix(j.text, got), "%s typed %q", j.args, got)
		delete(arrived, j.letter)
	}
	assert.Empty(r.t, arrived, "nobody typed this, in %q", &typed)
}

func chord(r *round, j *job) {
	j.args, j.takes = []string{"key", "ctrl+shift+" + j.letter}, 450*time.Millisecond
	j.check = func() {
		r.arrivedOnce(j, spec.KeyDown, func(e standin.Event) bool { return e.Key == j.letter && e.Mods == "ctrl+shift" })
	}
}

func heldKey(r *round, j *job) {
	j.args, j.takes = []string{"key", "kd:ctrl w:600 t:" + j.letter + " ku:ctrl"}, 1100*time.Millisecond
	j.check = func() {
		r.arrivedOnce(j, spec.KeyDown, func(e standin.Event) bool { return e.Key == j.letter && e.Mods == "ctrl" })
	}
}

// column is where a job uses the pointer, too far from another's for a press to wait.
func (j *job) column() int { return 100 + 10*int(j.letter[0]-'a') }

func clicking(r *round, j *job) {
	j.args, j.takes = []string{"click", "--mod", "alt", fmt.Sprint(j.column(), ",300")}, 450*time.Millisecond
	j.check = func() {
		r.arrivedOnce(j, spec.Down, func(e standin.Event) bool { return e.X == j.column() })
	}
}

func dragging(r *round, j *job) {
	j.args, j.takes = []string{"drag", fmt.Sprint(j.column(), ",300"), fmt.Sprint(j.column(), ",400")}, 900*time.Millisecond
	j.check = func() {
		r.arrivedOnce(j, spec.Down, func(e standin.Event) bool { return e.X == j.column() })
		r.arrivedOnce(j, spec.Up, func(e standin.Event) bool { return e.X == j.column() && e.Y == 400 })
	}
}
