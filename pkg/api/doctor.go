package api

import "strings"

// DoctorRequest says what the caller intends to use.
type DoctorRequest struct {
	Target
	Settings Settings
	// Logs asks for the logs of the VMs that the caller may use.
	Logs bool
}

// Diagnosis is what Doctor found.
type Diagnosis struct {
	Findings []Finding `json:"findings"`
	Logs     []Log     `json:"logs,omitzero"`
}

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Health Health `json:"health"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}

// Health grades a finding.
type Health string

// The grades.
const (
	Healthy  Health = "ok"
	Doubtful Health = "warning"
	Broken   Health = "error"
)

// Log is the end of a log file.
type Log struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Hide replaces the secret with stars in a text for a bug report. It skips the
// default password, which is public and is also the user's name.
func (s Secret) Hide(text string) string {
	if s == "" || s == DefaultPassword {
		return text
	}
	return strings.ReplaceAll(text, string(s), s.String())
}

// FindingOf makes a finding of an error and its fix.
func FindingOf(check string, health Health, err error) Finding {
	return Finding{Check: check, Health: health, Detail: err.Error(), Fix: AsError(err).Fix}
}
