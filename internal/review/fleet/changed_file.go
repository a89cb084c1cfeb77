package fleet

// ChangedFile says what the review did about one file that differs between the two sides.
type ChangedFile struct {
	Name  string    `json:"name"`
	Group FileGroup `json:"group"`
	// Note names the file's readers, or says why its effect was not compared. It is "" for an Unread file.
	Note string `json:"note,omitempty"`
}

// FileGroup says how far a changed file's effect is known.
type FileGroup string

// The groups. Each changed file is in exactly one.
const (
	// Compared means that an app, a generator or the dry run's own configuration read the file.
	Compared FileGroup = "compared"
	// ReadElsewhere means that the file is read only at another revision, or by another URL.
	ReadElsewhere FileGroup = "readElsewhere"
	// NotExamined means that the file may belong to an app that could not be examined.
	NotExamined FileGroup = "notExamined"
	// Unread means that nothing read the file.
	Unread FileGroup = "unread"
)
