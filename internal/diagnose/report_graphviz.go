package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Graphviz returns a picture in the DOT language: a box for each row of the report, and an arrow to
// each that it waits for. Stuck ranks are red, and those that hold others up are amber.
func (f *Finding) Graphviz() string {
	r := newReport(f)
	rows := r.rows(false)
	rowsOf := map[int][]int{}
	for i, row := range rows {
		for _, rank := range row.ranks {
			rowsOf[rank] = append(rowsOf[rank], i)
		}
	}
	var dot strings.Builder
	fmt.Fprintf(&dot, "digraph highball {\n\tlabel=%s\n\tlabelloc=t\n\tfontname=Helvetica\n", dotLabel(r.headline()))
	dot.WriteString("\tnode [shape=box, style=\"rounded,filled\", fontname=Helvetica, margin=0.15]\n")
	for i, row := range rows {
		fmt.Fprintf(&dot, "\tn%d [label=%s, fillcolor=%q]\n", i, dotLabel(rankList(row.ranks), row.text, row.site, r.waited(row)), r.colour(row))
	}
	for i, row := range rows {
		awaited, seen := map[int]bool{}, map[rankSet]bool{}
		for j, w := range row.waits {
			r.eachAwaited(r.Snapshots[row.waiters[j]], w, seen, func(peer int) {
				for _, to := range rowsOf[peer] {
					awaited[to] = true
				}
			})
		}
		for _, to := range slices.Sorted(maps.Keys(awaited)) {
			fmt.Fprintf(&dot, "\tn%d -> n%d\n", i, to)
		}
	}
	return dot.String() + "}\n"
}

func (r *report) colour(w *row) string {
	holds := func(rank int) bool { return inSortedSet(r.heldUpBy, rank) }
	switch {
	case slices.ContainsFunc(w.ranks, holds):
		return "#ffe0a0"
	case slices.ContainsFunc(w.ranks, r.isStuck) && !r.finalizing(w.ranks[0]):
		return "#ffc8c8"
	}
	return "#eeeeee"
}

// dotLabel quotes paragraphs of plain text, and wraps them. In a label, Graphviz acts on
// backslashes and on HTML's entities.
func dotLabel(paragraphs ...string) string {
	const width = 56
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var lines []string
	for _, paragraph := range paragraphs {
		for i, word := range strings.Fields(escape.Replace(paragraph)) {
			if last := len(lines) - 1; i > 0 && len(lines[last])+len(word) < width {
				lines[last] += " " + word
			} else {
				lines = append(lines, word)
			}
		}
	}
	return `"` + strings.Join(lines, `\n`) + `"`
}
