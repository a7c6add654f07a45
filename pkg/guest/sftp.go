package guest

import (
	"bufio"
	"context"
	"errors"

	"github.com/pkg/sftp"
)

// WithSFTP lends use an SFTP client, which starts in the user's home folder.
// The library takes no context, so the session is closed under it when ctx ends.
func (c *Conn) WithSFTP(ctx context.Context, use func(*sftp.Client) error) error {
	s, err := c.open(ctx, userPriority)
	if err != nil {
		return err
	}
	defer s.end()
	defer context.AfterFunc(ctx, s.end)()
	requests, inErr := s.StdinPipe()
	replies, outErr := s.StdoutPipe()
	if err := errors.Join(inErr, outErr, s.RequestSubsystem("sftp")); err != nil {
		return s.login.lost(err)
	}
	client, err := sftp.NewClientPipe(&afterChatter{in: bufio.NewReader(replies)}, requests, sftp.UseConcurrentWrites(true))
	if err == nil {
		err = use(client)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.login.closed():
		return s.login.lost(err)
	default:
		return err
	}
}

// afterChatter skips what a login script prints before it starts the SFTP server.
// That is text, and the server's first byte is zero.
type afterChatter struct {
	in      *bufio.Reader
	skipped int
	started bool
}

func (a *afterChatter) Read(p []byte) (int, error) {
	for ; !a.started && a.skipped < maxChatter; a.skipped++ {
		b, err := a.in.ReadByte()
		if err != nil {
			return 0, err
		}
		if a.started = b == 0; a.started {
			_ = a.in.UnreadByte() // it cannot fail after ReadByte
		}
	}
	return a.in.Read(p)
}
