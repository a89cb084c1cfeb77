package mirror

// SetMaxCommits lets a test reach a compaction with few commits.
func (s *Store) SetMaxCommits(n int) { s.maxCommits = n }
