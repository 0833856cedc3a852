package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Access is what a session may do.
type Access int

// The kinds of access, from least to most.
const (
	// ReadOnly can change nothing, and creates no file.
	ReadOnly Access = iota
	// DryRun can also fill work tables. Its Write fails with ErrReadOnly.
	DryRun
	// Write can change anything, without taking the run lock.
	Write
	// Exclusive also holds the run lock of the target's schema until it is closed.
	Exclusive
)

// ErrReadOnly is the error of Write in a session that was opened to read.
var ErrReadOnly = errors.New("this command only reads the warehouse, and cannot write to it")

// Options say how to open a target.
type Options struct {
	Access Access
	// Root is the folder from which an embedded engine finds the files that SQL names.
	Root string
	// LockTimeout is how long to wait while someone else holds the lock.
	LockTimeout time.Duration
	// Holder is the command, as it is shown to whoever waits for this session.
	Holder string
	// OnWait, if set, is called once when the wait begins.
	OnWait func(holder string)
}

// LockError says that the lock was still held when the wait ended.
type LockError struct {
	Holder string
	Waited time.Duration
}

func (e *LockError) Error() string {
	return fmt.Sprintf("the target is locked by %s (waited %s)", e.Holder, e.Waited)
}

// AwaitLock calls try for as long as it fails with a *LockError and options allow. Each wait is
// drawn anew around the interval, so that two sessions that step back together do not keep meeting.
func AwaitLock(ctx context.Context, options Options, interval time.Duration, try func() error) error {
	deadline := time.Now().Add(options.LockTimeout)
	for first := true; ; first = false {
		err := try()
		held, isHeld := errors.AsType[*LockError](err)
		if !isHeld {
			return err
		}
		left := time.Until(deadline)
		if left <= 0 {
			return &LockError{Holder: held.Holder, Waited: options.LockTimeout}
		}
		if first && options.OnWait != nil {
			options.OnWait(held.Holder)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(interval/2+rand.N(interval), left)):
		}
	}
}

// MayMisplacePassword reports whether a URL has an unescaped delimiter before
// its last "@". Part of a password may then have been read as a host or a path,
// which an error must not show.
func MayMisplacePassword(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	credentials := rest[:max(strings.LastIndexByte(rest, '@'), 0)]
	return strings.Contains(credentials, ":") && strings.ContainsAny(credentials, "/?#@")
}
