package codegen

import (
	"slices"
	"strings"
	"time"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
	tracing "tart-remote/pkg/trace"
)

// shortestSecret keeps a key or two, of which nobody knows where they went, from ruling out every label that has them.
const shortestSecret = 4

// Script is a recording so far. It holds no secret.
type Script struct {
	On bool `json:"on"`
	// Text is the whole file, and Blocks is its lines by action.
	Text   string  `json:"text"`
	Blocks []Block `json:"blocks"`
}

// Block is the lines of one action, with the waits and comments before it.
type Block struct {
	ID    int    `json:"id"`
	Lines string `json:"lines"`
	// Wait is the line that RemoveWait takes out, if Lines has it.
	Wait string `json:"wait"`
	// Secret says that its text comes from a variable, and MayChange that SetSecret can change that.
	Secret    bool `json:"secret"`
	MayChange bool `json:"mayChange"`
}

// Version changes when the Script does.
func (r *Recorder) Version() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.version
}

// Script writes the actions so far.
func (r *Recorder) Script() Script {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text strings.Builder
	var variables variables
	var clock time.Time
	script, writer, secrets := Script{On: r.on, Blocks: []Block{}}, trace.Script{Out: &text}, r.secretsLocked()
	for i, a := range r.actions {
		if i == 0 || !a.onlyEdits() || !r.actions[i-1].onlyEdits() {
			clock = clock.Add(time.Second) // a person has given the screen time
		}
		start, block := text.Len(), Block{ID: a.id}
		for _, entry := range a.entries() {
			if entry.Time = clock; a.typed != nil {
				variables.assign(&entry, *a.typed, secrets)
			}
			entry = withoutSecrets(entry, secrets)
			if arrival := replayOf(entry).Arrival; arrival != nil {
				block.Wait = trace.Line(api.TraceEntry{Step: arrival})
			}
			_ = writer.Add(entry) // a Builder cannot fail
		}
		block.Lines = strings.TrimSuffix(text.String()[start:], "\n")
		if a.typed != nil && a.typed.text() != "" {
			block.Secret, block.MayChange = a.typed.isSecret(), !a.typed.intoPassword()
		}
		script.Blocks = append(script.Blocks, block)
	}
	script.Text = trace.TestHeading + "\n" + variables.comments() + text.String()
	return script
}

// secretsLocked has those of every action, since a text can be made secret after the screen has shown it.
func (r *Recorder) secretsLocked() *tracing.Secrets {
	var secrets tracing.Secrets
	for _, a := range slices.Concat(r.dropped, r.actions) {
		secrets.Add(a.secret())
	}
	return &secrets
}

// withoutSecrets leaves a line that `test` refuses in place of one that needs a secret to name its control.
func withoutSecrets(entry api.TraceEntry, secrets *tracing.Secrets) api.TraceEntry {
	if entry.Step == nil {
		return entry
	}
	step := steps.WithoutSecret(*entry.Step)
	if entry.Step = &step; showsSecret(step, secrets) {
		if step = steps.WithLocator(step, api.Locator{Label: "LABEL"}); step.Expect != nil {
			step.Expect.Value = ""
		}
		entry.Outcome.Replay = &api.Replay{Fragile: "its label or value shows a secret"}
	} else if replay := entry.Outcome.Replay; replay != nil && replay.Step != nil {
		entry.Outcome.Replay = new(*replay)
		entry.Outcome.Replay.Step = new(steps.WithoutSecret(*replay.Step))
	}
	return secrets.Hide(entry)
}

// showsSecret looks at what a step has taken from the screen.
func showsSecret(step api.Step, secrets *tracing.Secrets) bool {
	l := steps.LocatorOf(step)
	return slices.ContainsFunc([]string{l.Label, l.Contains, l.In, l.ID, l.Window}, secrets.ShowIn) || step.Expect != nil && secrets.ShowIn(step.Expect.Value)
}
