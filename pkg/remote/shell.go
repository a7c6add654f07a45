package remote

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/pkg/api"
	"tart-remote/pkg/sshclient"
)

// maxChatter is how much a host may print before one of our marks.
const maxChatter = 1 << 20

// shell gives commands to sh on a host, over its stdin. A random mark sets their
// output apart from whatever a login script prints.
type shell struct {
	conn   net.Conn
	output *bufio.Reader
	mark   string
}

func newShell(pipe *sshclient.Pipe) *shell {
	conn := pipe.Conn()
	return &shell{conn: conn, output: bufio.NewReader(conn), mark: rand.Text()}
}

// run runs a script that reads exactly its input, and returns what it printed.
func (s *shell) run(input io.Reader, script string, args ...string) (string, error) {
	// sh must end with a script that fails, or it would run the unread input.
	command := shellescape.QuoteCommand(append([]string{"/bin/sh", "-ec", script, "sh"}, args...))
	if _, err := fmt.Fprintf(s.conn, "{ echo %[1]s; %[2]s || exit; echo %[1]s; }\n", s.mark, command); err != nil {
		return "", err
	}
	// sh reads ahead, so the input waits until the command has started.
	if _, err := s.untilMark(); err != nil {
		return "", err
	}
	if input != nil {
		if _, err := io.Copy(s.conn, input); err != nil {
			return "", err
		}
	}
	return s.untilMark()
}

// serve replaces the shell with a program below the home folder, which prints
// the mark once it is ready for calls.
func (s *shell) serve(program string) (net.Conn, error) {
	if _, err := fmt.Fprintf(s.conn, "exec \"$HOME\"/%s serve %s\n", program, s.mark); err != nil {
		return nil, err
	}
	if _, err := s.untilMark(); err != nil {
		return nil, err
	}
	return bufferedConn{s.conn, s.output}, nil
}

func (s *shell) untilMark() (string, error) {
	var text []byte
	for end := []byte(s.mark + "\n"); len(text) < maxChatter; {
		next, err := s.output.ReadByte()
		if err != nil {
			return "", err
		}
		text = append(text, next)
		if before, found := bytes.CutSuffix(text, end); found {
			return strings.TrimSpace(string(before)), nil
		}
	}
	return "", api.Errorf(api.Failed, "the host printed over %d bytes before it ran the command", maxChatter).
		WithFix("make its login script quiet when there is no terminal")
}

type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
