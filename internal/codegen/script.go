package codegen

import (
	"slices"
	"strings"
	"time"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
	secrets "tart-remote/pkg/trace"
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
	var entries []api.TraceEntry
	counts := make([]int, len(r.actions))
	for i, a := range r.actions {
		own := a.entries()
		entries, counts[i] = append(entries, own...), len(own)
	}
	entries = secrets.WithoutSecrets(entries)

	var text strings.Builder
	text.WriteString(trace.TestHeading + "\n")
	script, writer := Script{On: r.on, Blocks: []Block{}}, trace.Script{Out: &text}
	for i, a := range r.actions {
		start := text.Len()
		for _, entry := range entries[:counts[i]] {
			entry.Time = time.Unix(int64(i), 0) // a person gives the screen time between any two actions
			_ = writer.Add(entry)               // a Builder cannot fail
		}
		entries = entries[counts[i]:]
		block := Block{ID: a.id, Lines: strings.TrimSuffix(text.String()[start:], "\n")}
		if a.typed != nil && len(a.typed.text) > 0 {
			block.Secret, block.MayChange = a.typed.secret, !a.typed.intoPassword()
		}
		script.Blocks = append(script.Blocks, block)
	}
	script.Text = text.String()
	return script
}

func (a *action) entries() []api.TraceEntry {
	if a.typed == nil {
		return []api.TraceEntry{a.entry}
	}
	entries := a.typed.entries()
	for i, entry := range entries {
		if len(steps.SecretText(*entry.Step)) < shortestSecret {
			entries[i].Step = new(steps.WithoutSecret(*entry.Step))
		}
	}
	return entries
}

func (r *Recorder) showsSecret(texts ...string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	shown := strings.Join(texts, "\n")
	return slices.ContainsFunc(r.actions, func(a action) bool {
		return a.typed != nil && a.typed.secret && len(a.typed.text) >= shortestSecret && strings.Contains(shown, string(a.typed.text))
	})
}
