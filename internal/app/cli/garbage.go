package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// firstGCPercent puts the first collection off until the heap has 64 MB, which a short run never reaches.
	firstGCPercent = 1600
	smallHeapBytes = 32 << 20
	smallGCPercent = 600
	largeGCPercent = 300
)

// collectSeldom suits a plan, which is many small values that live until the end.
func collectSeldom() { collectAfter(firstGCPercent) }

func collectAfter(percent int) {
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new([64]byte), func(live []metrics.Sample) {
		if metrics.Read(live); live[0].Value.Uint64() < smallHeapBytes {
			collectAfter(smallGCPercent)
		} else {
			debug.SetGCPercent(largeGCPercent)
		}
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}
