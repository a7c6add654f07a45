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
			end := u.begin(true)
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

func TestARestEndsAtACallAndBeforeTheTimeToLiveDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := &use{roused: make(chan struct{}, 1), ttl: time.Minute, renewing: activity{last: time.Now()}}
		time.Sleep(restAfter)
		u.cameToRest()
		assert.Equal(t, restAfter, u.nextLook())

		time.Sleep(time.Minute - restAfter - time.Second)
		assert.Equal(t, watchEvery, u.nextLook())

		u.begin(true)()
		assert.Len(t, u.roused, 1)
		assert.Equal(t, watchEvery, u.nextLook())
	})
}
