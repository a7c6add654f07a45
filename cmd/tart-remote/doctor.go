package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/evidence"
	"tart-remote/pkg/api"
)

func doctorCommands() []command {
	return []command{{
		name:           "doctor",
		summary:        "check the host, change nothing, and say how to fix what is wrong",
		ignoresNamedVM: true,
		details: "Give it the settings that you give vm-up, and it checks what those need. It exits\n" +
			"1 if a finding is an error; a warning does not count.",
		flags: append(settingsFlags(), textFlag("report", "also save the findings and your VMs' logs, without passwords, to this `FILE`")),
		parse: func(c *cli.Context) (job, error) {
			settings, err := readSettings(c)
			file := setting(c, "report")
			return jobFunc(func(ctx context.Context, s *session) error {
				if file != "" {
					return reportDoctor(ctx, s, settings, file)
				}
				return runDoctor(ctx, s, settings)
			}), err
		},
	}}
}

// runDoctor prints the host's findings, and fails if one is an error.
func runDoctor(ctx context.Context, s *session, settings api.Settings) error {
	diagnosis, err := diagnose(ctx, s, api.DoctorRequest{Settings: settings})
	if err != nil {
		return err
	}
	return showFindings(s, diagnosis.Findings)
}

func diagnose(ctx context.Context, s *session, req api.DoctorRequest) (api.Diagnosis, error) {
	req.Target = s.target
	diagnosis, err := s.host().Doctor(ctx, req)
	diagnosis.Findings = slices.Insert(diagnosis.Findings, 0, api.Finding{Check: programName, Health: api.Healthy, Detail: buildDescription()})
	return diagnosis, err
}

func buildDescription() string {
	return fmt.Sprintf("%s, called from %s/%s", version, runtime.GOOS, runtime.GOARCH)
}

func showFindings(s *session, findings []api.Finding) error {
	err := report(s, api.Diagnosis{Findings: findings}, func(w io.Writer) error { return printLine(w, formatFindings(findings)) })
	var broken []string
	for _, finding := range findings {
		if finding.Health == api.Broken {
			broken = append(broken, finding.Check)
		}
	}
	if err == nil && len(broken) > 0 {
		return api.Errorf(api.Failed, "the host is not ready: see %s", strings.Join(broken, ", "))
	}
	return err
}

// formatFindings puts each fix under its finding.
func formatFindings(findings []api.Finding) string {
	width := 0
	for _, finding := range findings {
		width = max(width, len(finding.Check))
	}
	var lines []string
	for _, finding := range findings {
		lead := fmt.Sprintf("%-7s  %-*s  ", finding.Health, width, finding.Check)
		text := oneLine(finding.Detail)
		if finding.Fix != "" {
			text += "\nfix: " + finding.Fix
		}
		lines = append(lines, lead+strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(lead))))
	}
	return strings.Join(lines, "\n")
}

// reportDoctor saves its file also when the host is not ready, as that is when it is needed.
func reportDoctor(ctx context.Context, s *session, settings api.Settings, file string) error {
	if file == "-" {
		return api.Errorf(api.Usage, "--report needs a file, since the findings go to stdout")
	}
	path, err := s.outputPath(file)
	if err != nil {
		return err
	}
	var diagnosis api.Diagnosis
	var hostErr error
	err = writeWhole(path, func(w io.Writer) error {
		if diagnosis, hostErr = diagnose(ctx, s, api.DoctorRequest{Settings: settings, Logs: true}); hostErr != nil {
			return hostErr
		}
		// The host has hidden the passwords that it knows.
		return printLine(w, s.keychainPassword.Hide(formatFindings(diagnosis.Findings)+"\n\n"+evidence.FormatLogs(diagnosis.Logs)))
	})
	if err != nil {
		return cmp.Or[error](hostErr, api.Errorf(api.Failed, "cannot write %s: %w", path, err))
	}
	api.Logf(ctx, "saved the report as %s", path)
	return showFindings(s, diagnosis.Findings)
}
