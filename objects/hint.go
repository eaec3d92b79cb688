package objects

import "errors"

// WithHint attaches a next step to err. It is printed beneath the error, however deeply wrapped.
func WithHint(err error, hint string) error {
	return &hintedError{err, hint}
}

// HintOf returns the next step that err carries, or "".
func HintOf(err error) string {
	var hinted interface{ Hint() string }
	if errors.As(err, &hinted) {
		return hinted.Hint()
	}
	return ""
}

type hintedError struct {
	error
	hint string
}

func (e *hintedError) Hint() string  { return e.hint }
func (e *hintedError) Unwrap() error { return e.error }
