// Package hint attaches a next step to an error, for the command line to print beneath it.
package hint

import "errors"

// With attaches a next step to err. It is found however deeply err is wrapped.
func With(err error, step string) error {
	return &hintedError{err, step}
}

// Of returns the next step that err carries, or "".
func Of(err error) string {
	var hinted interface{ Hint() string }
	if errors.As(err, &hinted) {
		return hinted.Hint()
	}
	return ""
}

type hintedError struct {
	error
	step string
}

func (e *hintedError) Hint() string  { return e.step }
func (e *hintedError) Unwrap() error { return e.error }
