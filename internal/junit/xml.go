// Package junit writes results as JUnit XML, with the elements of Maven Surefire's schema.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"time"

	"tart-remote/pkg/api"
)

// Suite is a whole document.
type Suite struct {
	XMLName   xml.Name `xml:"testsuite"`
	Name      string   `xml:"name,attr"`
	Tests     int      `xml:"tests,attr"`
	Failures  int      `xml:"failures,attr"`
	Errors    int      `xml:"errors,attr"`
	Skipped   int      `xml:"skipped,attr"`
	Time      string   `xml:"time,attr"`
	Timestamp string   `xml:"timestamp,attr"`
	Cases     []Case   `xml:"testcase"`
	Output    string   `xml:"system-out,omitempty"`
}

// Case is a test case. Its elements are in the schema's order.
type Case struct {
	Name    string    `xml:"name,attr"`
	Class   string    `xml:"classname,attr"`
	File    string    `xml:"file,attr,omitempty"`
	Line    int       `xml:"line,attr,omitempty"`
	Time    string    `xml:"time,attr"`
	Failure *Problem  `xml:"failure"`
	Reruns  []Rerun   `xml:"rerunFailure"`
	Flakes  []Rerun   `xml:"flakyFailure"`
	Skipped *api.None `xml:"skipped"`
	Error   *Problem  `xml:"error"`
	// Output is where attachments are looked for, so it never holds what a command printed.
	Output string `xml:"system-out,omitempty"`
}

// Problem is a failure or an error. Details repeats Message, since GitLab shows only the former.
type Problem struct {
	Message string   `xml:"message,attr"`
	Kind    api.Kind `xml:"type,attr"`
	Details string   `xml:",chardata"`
}

// Rerun is a failed attempt other than the one that is the case's failure.
type Rerun struct {
	Message string   `xml:"message,attr"`
	Kind    api.Kind `xml:"type,attr"`
	Details string   `xml:"stackTrace"`
}

func newSuite(name string, began time.Time, took time.Duration) Suite {
	return Suite{Name: name, Time: seconds(took), Timestamp: began.UTC().Format("2006-01-02T15:04:05")}
}

func (s *Suite) add(c Case) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// write relies on encoding/xml to replace the characters that XML cannot hold.
func (s *Suite) write(w io.Writer) error {
	document, err := xml.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(document)+"\n")
	return err
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
