package takeover_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// slowGuest takes each batch's outcome from the test.
type slowGuest struct {
	outcomes chan error
	typed    []string
}

func (g *slowGuest) Perform(_ context.Context, batch api.Batch, _ func(api.Outcome) error) error {
	for _, step := range batch.Steps {
		g.typed = append(g.typed, step.Type.Text)
	}
	return <-g.outcomes
}

func (*slowGuest) Attend(ctx context.Context, _ api.ViewerID) error {
	<-ctx.Done()
	return nil
}

func TestInputThatWaitsBehindAFailureIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guest := &slowGuest{outcomes: make(chan error)}
		var notices []string
		sender := takeover.NewSender(guest, takeover.NewPerson(), func(err error) { notices = append(notices, err.Error()) })
		ended := make(chan error)
		go func() { ended <- sender.Run(t.Context()) }()

		sender.Do(takeover.Typed("first"))
		synctest.Wait()
		sender.Do(takeover.Typed("pass"), takeover.Typed("word"))
		sender.HandBack()
		guest.outcomes <- errors.New("the link broke")
		synctest.Wait()
		sender.Do(takeover.Typed("later\r\n"))
		guest.outcomes <- nil
		sender.Leave()

		require.NoError(t, <-ended)
		assert.Equal(t, []string{"first", "later\n"}, guest.typed)
		assert.Equal(t, []string{"the link broke"}, notices)
	})
}
