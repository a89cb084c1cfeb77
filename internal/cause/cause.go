// Package cause keeps an error's cause when its text has to change.
package cause

// Reword returns an error with other text, in which errors.Is and errors.As still find err.
func Reword(err error, text string) error { return reworded{text, err} }

type reworded struct {
	text string
	err  error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.err }
