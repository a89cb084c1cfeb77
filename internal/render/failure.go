package render

// Failure is the error of a dry run's render. It also says how far the render got.
type Failure struct {
	Err      error
	Progress Progress
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Progress is what a render had done when it failed. It is plain data.
type Progress struct {
	Inputs  Inputs
	Secrets SecretUse
}
