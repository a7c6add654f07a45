package lock_test

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/lock"
)

func TestOnlyOneHoldsALockWhoseFileComesAndGoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	var holders, turns atomic.Int32
	var contenders sync.WaitGroup
	for range 8 {
		contenders.Go(func() {
			for turns.Load() < 2000 {
				if held, err := lock.Try(path); err == nil {
					assert.EqualValues(t, 1, holders.Add(1))
					assert.True(t, lock.Held(path))
					turns.Add(1)
					holders.Add(-1)
					held.Release()
				} else if !assert.ErrorIs(t, err, lock.ErrHeld) {
					return
				}
			}
		})
	}
	contenders.Wait()
	assert.NoFileExists(t, path)
}
