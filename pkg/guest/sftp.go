package guest

import (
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
	client, err := sftp.NewClientPipe(replies, requests, sftp.UseConcurrentWrites(true))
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
