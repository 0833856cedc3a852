package engine

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// On Trino, sessions whose claims overlap both step back. The clock here is simulated.
func TestSessionsThatStepBackTogetherDriftApart(t *testing.T) {
	const interval, claimTime = time.Second, 300 * time.Millisecond
	synctest.Test(t, func(t *testing.T) {
		var sessions sync.WaitGroup
		var claims sync.Map
		for id := range 2 {
			sessions.Go(func() {
				err := AwaitLock(t.Context(), Options{LockTimeout: time.Minute}, interval, func() error {
					claims.Store(id, time.Now())
					time.Sleep(claimTime)
					if rival, found := claims.Load(1 - id); found && time.Since(rival.(time.Time)) < 2*claimTime {
						return &LockError{Holder: "the other"}
					}
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		sessions.Wait()
	})
}
