package junit

import (
	"io"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

// Script is one run of a single script.
type Script struct {
	Name string
	// Commands name every command, also those that were not run.
	Commands []string
	Attempt  results.Attempt
	// Failed is the index of the command that failed, or -1.
	Failed int
	// Err is what the caller was told. If no command failed, the script could not be loaded.
	Err error
}

// WriteScript writes a script's run with one case for each command.
func WriteScript(w io.Writer, run Script) error {
	suite := newSuite(run.Name, run.Attempt.Began, run.Attempt.Took)
	for i, command := range run.Commands {
		c := Case{Name: command, Class: run.Name, Time: seconds(0)}
		switch failure := run.Attempt.Failure; {
		case i == run.Failed:
			c.Time, c.Failure = seconds(failure.Took), problemOf(api.AsError(run.Err))
			c.Failure.Details += outputAndMissing(failure)
			c.Output = attachments(failure.Evidence.Files.Paths())
		case i < len(run.Attempt.Steps):
			c.Time = seconds(run.Attempt.Steps[i].Took)
		default:
			c.Skipped = &api.None{}
		}
		suite.add(c)
	}
	if run.Err != nil && run.Failed < 0 {
		suite.add(Case{Name: "check the script", Class: run.Name, Time: seconds(0), Failure: problemOf(api.AsError(run.Err))})
	}
	return suite.write(w)
}
