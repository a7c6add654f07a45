package supervisor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASupervisorComesToRestOnceInEachPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := &use{}
		for range 2 {
			end := u.begin()
			time.Sleep(time.Minute)
			assert.False(t, u.cameToRest(), "a call is under way")
			end()
			assert.False(t, u.cameToRest(), "it has only just ended")
			time.Sleep(time.Minute)
			assert.True(t, u.cameToRest())
			assert.False(t, u.cameToRest())
		}
	})
}
