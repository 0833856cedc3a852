package app

import (
	"errors"
	"fmt"

	"github.com/xform/xform/internal/diag"
)

type invalidError struct{ error }

func (e invalidError) Unwrap() error { return e.error }

// Invalid marks an error as a mistake in the project or the call, found before anything ran.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return invalidError{err}
}

// Invalidf returns a new error that is Invalid.
func Invalidf(format string, args ...any) error { return Invalid(fmt.Errorf(format, args...)) }

// IsInvalid reports whether an error is Invalid, as a list of diagnostics always is.
func IsInvalid(err error) bool {
	_, marked := errors.AsType[invalidError](err)
	_, listed := errors.AsType[diag.List](err)
	return marked || listed
}
