package textdiff

// firstPiece returns the end of the longest start of two texts that differs by at most so many added and removed
// lines, and that has at most maxLines of each. It is the search of Myers' algorithm, without the record of the path.
func firstPiece(a, b []int, edits int) (longest position) {
	whole := position{len(a), len(b)}
	edits = min(edits, len(a)+len(b))
	a, b = a[:min(len(a), maxLines)], b[:min(len(b), maxLines)]
	// A diagonal holds the positions with the same before-after. For each, reached has the greatest before so far, or -1.
	middle := edits + 1
	reached := make([]int, 2*middle+1)
	for i := range reached {
		reached[i] = -1
	}
	reached[middle] = 0
	for used := 0; used <= edits; used++ {
		for diagonal := -used; diagonal <= used; diagonal += 2 {
			x := reached[middle+diagonal]
			if removing := reached[middle+diagonal-1]; removing >= 0 && removing < len(a) {
				x = max(x, removing+1)
			}
			if adding := reached[middle+diagonal+1]; adding-diagonal <= len(b) {
				x = max(x, adding)
			}
			if x < 0 {
				continue
			}
			y := x - diagonal
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x++
				y++
			}
			reached[middle+diagonal] = x
			end := position{x, y}
			if end == whole || max(x, y) == maxLines {
				return end
			}
			if x+y > longest.before+longest.after {
				longest = end
			}
		}
	}
	return longest
}
