package supervisor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASupervisorBecomesIdleOnceInEachPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := &usage{}
		for range 2 {
			end := u.begin(true)
			time.Sleep(time.Minute)
			assert.False(t, u.becameIdle(), "a call is under way")
			end()
			assert.False(t, u.becameIdle(), "it has only just ended")
			time.Sleep(time.Minute)
			assert.True(t, u.becameIdle())
			assert.False(t, u.becameIdle())
		}
	})
}

func TestAnIdleSupervisorChecksOftenAgainAfterACallAndNearTheEndOfItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := &usage{resumed: make(chan struct{}, 1), ttl: time.Minute, renewing: activity{last: time.Now()}}
		time.Sleep(idleAfter)
		u.becameIdle()
		assert.Equal(t, idleAfter, u.nextCheck())

		time.Sleep(time.Minute - idleAfter - time.Second)
		assert.Equal(t, watchEvery, u.nextCheck())

		u.begin(true)()
		assert.Len(t, u.resumed, 1)
		assert.Equal(t, watchEvery, u.nextCheck())
	})
}
