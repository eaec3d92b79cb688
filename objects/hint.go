package objects

// WithHint attaches a next step to err. It is printed beneath the error, however deeply wrapped.
func WithHint(err error, hint string) error {
	return &hintedError{err, hint}
}

type hintedError struct {
	error
	hint string
}

func (e *hintedError) Hint() string  { return e.hint }
func (e *hintedError) Unwrap() error { return e.error }
