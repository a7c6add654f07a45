package agent

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/internal/script"
	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
	recorder "tart-remote/pkg/trace"
)

// startMark is a file in the guest's home that is as old as a replay.
const startMark = ".cache/tart-remote/test-began"

// saveTest writes what has worked as a script for `test`.
func (r *Run) saveTest(ctx context.Context) error {
	entries, doubts := r.replayable()
	if !slices.ContainsFunc(entries, isReplayed) {
		api.Warnf(ctx, "no test was saved, because the run did nothing that a test could repeat")
		return nil
	}
	folder := filepath.Dir(r.task.SaveTest)
	var text bytes.Buffer
	writer := trace.Script{Out: &text}
	fmt.Fprintln(&text, trace.TestHeading)
	if slices.ContainsFunc(r.deliveries, func(d delivery) bool { return d.IsNew }) {
		fmt.Fprintln(&text, script.Join("guest", "mkdir -p "+path.Dir(startMark)+" && touch "+startMark))
	}
	for i, local := range r.task.Attachments {
		fmt.Fprintln(&text, script.Join("push", relativeTo(folder, local), path.Dir(r.guest.Attachments[i])+"/"))
	}
	for i, entry := range recorder.WithoutSecrets(entries) {
		if doubt := doubts[i]; doubt != "" {
			fmt.Fprintln(&text, "# "+doubt)
			api.Warnf(ctx, "the test has a line that %s", doubt)
		}
		if err := writer.Add(entry); err != nil {
			return err
		}
	}
	saved, err := saveUnder(folder, filepath.Base(r.task.SaveTest), text.Bytes())
	if err != nil {
		return fmt.Errorf("the task is done, but its test cannot be saved: %w", err)
	}
	api.Logf(ctx, "saved the test %s; a replay asks for no approval", saved)
	if count := writer.Omitted + len(writer.Fragile) + len(writer.Unwritten); count > 0 {
		api.Warnf(ctx, "%d of the test's lines are fragile, left out or marked FIXME; its comments say why", count)
	}
	if last := lastIndex(entries, isReplayed); len(r.deliveries) == 0 && !isCheck(entries[last]) {
		api.Warnf(ctx, "the test does not end with a check, so it may pass whatever the app does; add an `expect`")
	}
	return nil
}

// check waits for the file, which the app may still be writing. One that an earlier run has left does not pass.
func (d delivery) check() string {
	file := shellescape.Quote(d.Guest)
	test := "[ -s " + file + " ]"
	if d.IsNew {
		test += " && [ ! " + file + " -ot " + startMark + " ]"
	}
	return "for try in $(seq 100); do " + test + " && exit; sleep 0.2; done; echo the file was not written: " + file + " >&2; exit 1"
}

// replayable lists the actions, and a check for each delivery, as a trace would. doubts has the comment of each entry that needs one.
func (p *progress) replayable() (entries []api.TraceEntry, doubts map[int]string) {
	doubts = map[int]string{}
	addChecks := func(afterActions int) {
		for _, delivered := range p.deliveries {
			if delivered.afterActions == afterActions {
				entries = append(entries, api.TraceEntry{Command: &api.Command{Line: delivered.check()}})
			}
		}
	}
	for i, done := range p.actions {
		addChecks(i)
		entry := done.TraceEntry
		switch last := len(entries) - 1; {
		case done.Unsure && !wasRepeated(done, p.actions[i+1:]): // the model has found it done
			entry.Failure, doubts[last+1] = "", "was interrupted in the run, and was not repeated"
			if writesText(entry) {
				entry = asSecret(entry)
			}
		case done.ExitCode != 0:
			entry.Failure, doubts[last+1] = fmt.Sprintf("exit %d", done.ExitCode), "failed and is left out, though it may have changed something"
		case done.Continues && isTypedSecret(entry) && isTypedSecret(entries[last]): // one secret is one variable
			entries[last].Step, entries[last].Outcome.Replay = new(join(*entries[last].Step, *entry.Step)), nil
			continue
		}
		if entry.Failure != "" {
			entry = withoutText(entry)
		}
		entries = append(entries, entry)
	}
	addChecks(len(p.actions))
	// Without its last check, a test of an app that is broken would pass.
	if last := lastIndex(entries, isCheck); last >= 0 && entries[last].Failure != "" && !slices.ContainsFunc(entries[last:], isReplayedInput) {
		entries[last].Failure, doubts[last] = "", "failed in the run too"
	}
	return entries, doubts
}

func wasRepeated(done action, later []action) bool {
	line := func(a action) string {
		if a.Step != nil {
			a.Step = new(steps.AsSecret(*a.Step)) // only a step that has worked is known to be one
			return trace.Line(a.TraceEntry) + steps.SecretText(*a.Step)
		}
		return trace.Line(a.TraceEntry)
	}
	return slices.ContainsFunc(later, func(other action) bool { return line(other) == line(done) })
}

func isTypedSecret(entry api.TraceEntry) bool {
	return entry.Failure == "" && entry.Step != nil && entry.Step.Type != nil && entry.Step.Type.Secret
}

func isCheck(entry api.TraceEntry) bool {
	step := entry.Step
	return step != nil && (step.Expect != nil || step.Wait != nil && step.Wait.Text+step.Wait.Gone+step.Wait.Window != "")
}

func isReplayed(entry api.TraceEntry) bool {
	return entry.Failure == "" && entry.Omitted == "" && (entry.Step == nil || entry.Step.Get == nil)
}

func isReplayedInput(entry api.TraceEntry) bool {
	return isReplayed(entry) && entry.Step != nil && steps.KindOf(*entry.Step).Effect == steps.Input
}

func lastIndex(entries []api.TraceEntry, matches func(api.TraceEntry) bool) int {
	for i, entry := range slices.Backward(entries) {
		if matches(entry) {
			return i
		}
	}
	return -1
}

// relativeTo names a file from a script's folder, so that the two can move together.
func relativeTo(folder, file string) string {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	relative, err := filepath.Rel(folder, file)
	if err != nil {
		return file
	}
	if !strings.HasPrefix(relative, "../") {
		relative = "./" + relative
	}
	return relative
}
