package repo

// WithFiles adds files to a tree. They can be read by name, and are in no listing.
func WithFiles(t Tree, files map[string][]byte) Tree {
	if len(files) == 0 {
		return t
	}
	return withFiles{t, files}
}

type withFiles struct {
	Tree
	files map[string][]byte
}

func (w withFiles) Lstat(name string) (Info, error) {
	for file := range w.files {
		if file == name {
			return Info{Kind: File}, nil
		} else if Within(name, file) {
			return Info{Kind: Dir}, nil
		}
	}
	return w.Tree.Lstat(name)
}

func (w withFiles) ReadFile(name string) ([]byte, error) {
	if data, ok := w.files[name]; ok {
		return data, nil
	}
	return w.Tree.ReadFile(name)
}
