package main

import (
	"cmp"
	"context"
	"io"

	"tart-remote/pkg/api"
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
