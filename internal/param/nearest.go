package param

import (
	"slices"
	"strings"
)

// Nearest returns the candidate that the fewest edits make of name, or "" if none is close.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(name[:min(len(name), 64)])
	best := slices.MinFunc(candidates, func(a, b string) int { return distance(name, a) - distance(name, b) })
	if distance(name, best) > min(3, (len(name)+1)/3) {
		return ""
	}
	return best
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
