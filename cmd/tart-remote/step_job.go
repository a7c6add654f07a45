package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// stepJob is a command that is one step on the desktop. `do` sends the steps of
// consecutive ones together.
type stepJob struct {
	step   api.Step
	driver api.DriverName
	// out is where the picture goes: a screenshot's own, or else one taken after the step.
	out string
	// readsStdin says that the step's text is still to be read.
	readsStdin bool
	// image is the picture of an `expect --image`, which is sent by itself.
	image *imageFile
}

func (j stepJob) steps() []api.Step {
	if j.out == "" || j.step.Screenshot != nil {
		return []api.Step{j.step}
	}
	return []api.Step{j.step, {Screenshot: &api.Screenshot{Settle: true, Format: formatOf(j.out)}}}
}

func (j stepJob) sharesBatchWith(other stepJob) bool {
	return j.driver == other.driver && j.image == nil && other.image == nil
}

func (j stepJob) run(ctx context.Context, s *session) error {
	if err := j.readText(ctx, s, secretVariables{}); err != nil {
		return err
	}
	if err := new(imageFiles).prepare(s, &j, nil); err != nil {
		return err
	}
	if _, err := performJobs(ctx, s, []stepJob{j}, false, func(api.Outcome) {}); err != nil {
		return j.leaveEvidence(ctx, s, err)
	}
	return nil
}

// performJobs runs jobs that share a driver in one round trip, and calls done
// with the outcome of each one's step. An error comes with the index of the job that it belongs to.
func performJobs(ctx context.Context, s *session, jobs []stepJob, illustrate bool, done func(api.Outcome)) (int, error) {
	outputs := make([]*output, len(jobs))
	for i, j := range jobs {
		if j.out == "" {
			continue
		}
		out, err := s.openOutput(j.out)
		if err != nil {
			return i, err
		}
		defer out.discard()
		outputs[i] = out
	}
	all, jobOfStep := stepsOf(jobs)
	batch := api.Batch{Steps: all, Driver: jobs[0].driver, Illustrate: illustrate}
	finished := 0
	var ofStep api.Outcome
	err := jobs[0].desktop(s).Perform(ctx, batch, func(outcome api.Outcome) error {
		i := jobOfStep[finished]
		if finished == 0 || jobOfStep[finished-1] != i {
			ofStep = outcome
		}
		if err := deliver(s, batch.Steps[finished], outcome, outputs[i]); err != nil {
			return err
		}
		if finished++; finished == len(jobOfStep) || jobOfStep[finished] != i {
			done(ofStep)
		}
		return nil
	})
	if err == nil {
		return 0, nil
	}
	step := batch.FailedStep(err, finished)
	if finished > 0 && finished == step && jobOfStep[step-1] == jobOfStep[step] {
		err = api.Errorf(api.AsError(err).Kind, "%w: %w", errOnlyScreenshotFailed, err)
	}
	return jobOfStep[step], err
}

// stepsOf also returns the index of each step's job.
func stepsOf(jobs []stepJob) (all []api.Step, jobOfStep []int) {
	for i, j := range jobs {
		for _, step := range j.steps() {
			all, jobOfStep = append(all, step), append(jobOfStep, i)
		}
	}
	return all, jobOfStep
}

// deliver prints or saves the result of a step that has one.
func deliver(s *session, step api.Step, outcome api.Outcome, out *output) error {
	switch {
	case step.Get != nil:
		return printValue(s, outcome.Value)
	case step.Screenshot != nil:
		return savePicture(out, *outcome.Picture)
	}
	return nil
}

// printValue leaves a value as it is, unless it goes to a terminal.
func printValue(s *session, value string) error {
	return report(s, struct {
		Value string `json:"value"`
	}{value}, func(w io.Writer) error {
		if _, terminal := terminalOf(w); terminal {
			value = printable(value)
		}
		return printLine(stdoutPipe{w}, value)
	})
}

func savePicture(out *output, picture api.Picture) error {
	if _, err := out.Write(picture.Data); err != nil {
		return api.Errorf(api.Failed, "cannot write %s: %w", cmp.Or(out.path, "the picture"), err)
	}
	return out.commit()
}

// secretVariables holds the variables that were taken out of the environment,
// so that no child has them.
type secretVariables map[string]string

func (taken secretVariables) take(name string) (string, error) {
	if value, set := os.LookupEnv(name); set {
		taken[name] = value
		os.Unsetenv(name)
	}
	if taken[name] == "" {
		// The name is not shown: it may be the secret, given by mistake.
		return "", api.Errorf(api.Usage, "the variable that --secret-env names is empty or not set").
			WithFix("export it, and give its name without $")
	}
	return taken[name], nil
}

// readText fills in the text that is not on the command line, and checks it.
func (j *stepJob) readText(ctx context.Context, s *session, variables secretVariables) (err error) {
	variable, isSecret := steps.SecretOf(j.step)
	var text string
	switch {
	case variable != "":
		text, err = variables.take(variable)
	case !j.readsStdin:
		return nil
	case isNullDevice(s.in):
		// The text may be an unset variable, or have been taken for a flag.
		return api.Errorf(api.Usage, "there is no text: the command has none, and stdin is %s", os.DevNull).
			WithFix("put a text that starts with a dash after --, and write an empty one as ''")
	case isSecret:
		text, err = s.readSecret(ctx)
	default:
		text, err = s.readStdin(ctx, steps.MaxClipboard)
	}
	if err != nil {
		return err
	}
	if isSecret {
		if text = strings.TrimRight(text, "\r\n"); text == "" {
			return api.Errorf(api.Usage, "the secret is empty")
		}
	}
	j.step = steps.WithText(j.step, text)
	_, err = steps.Check(j.step)
	return err
}

func isNullDevice(in io.Reader) bool {
	file, isFile := in.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}

func (s *session) readStdin(ctx context.Context, limit int) (string, error) {
	if _, terminal := terminalOf(s.in); terminal {
		api.Logf(ctx, "reading stdin; end it with Ctrl+D")
	}
	text, err := interruptibly(ctx, func() (string, error) { return script.ReadText(s.in, limit) })
	if err != nil {
		return "", api.Errorf(api.AsError(err).Kind, "cannot read stdin: %w", err)
	}
	return text, nil
}

// readSecret reads stdin, with no echo if that is a terminal.
func (s *session) readSecret(ctx context.Context) (string, error) {
	fd, terminal := terminalOf(s.in)
	if !terminal {
		return s.readStdin(ctx, steps.MaxClipboard)
	}
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }()
	api.Logf(ctx, "type the secret, and press Return")
	return interruptibly(ctx, func() (string, error) {
		secret, err := term.ReadPassword(fd)
		return string(secret), err
	})
}

// interruptibly gives up on a read, which nothing can cancel, when ctx ends.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var result, none T
	var err error
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		result, err = read()
	}()
	select {
	case <-finished:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
