package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// medians returns the cells of a table of each contender's medians, under a heading row.
func (r *results) medians(unit string) [][]string {
	table := [][]string{slices.Concat([]string{unit}, r.columns)}
	for _, row := range r.rows {
		line := []string{row}
		for _, column := range r.columns {
			line = append(line, formatFigure(r.median(row, column)))
		}
		table = append(table, line)
	}
	return table
}

// goAllowance is how much slower than C the Go API may be.
const goAllowance = 1.10

// comparison is medians, with Highball's ratios if any peer ran, and Go's time over C's if both did.
// Lost rows, and those where Go is past its allowance, have their ratios in bold.
func (r *results) comparison(unit string) [][]string {
	table := r.medians(unit)
	addColumn := func(heading string, of func(row string) (ratio float64, bold bool)) {
		table[0] = append(table[0], heading)
		for i, row := range r.rows {
			ratio, bold := of(row)
			text := formatRatio(ratio)
			if bold {
				text = "**" + text + "**"
			}
			table[i+1] = append(table[i+1], text)
		}
	}
	if len(r.peers()) > 0 {
		for _, column := range r.own() {
			addColumn(strings.TrimPrefix(column, "Highball ")+" ratio", func(row string) (float64, bool) {
				return r.ratio(row, column), r.lost(row, column)
			})
		}
	}
	if len(r.own()) == 2 {
		addColumn("Go / C", func(row string) (float64, bool) {
			ratio := r.over(row, fromGo, fromC)
			return ratio, ratio > goAllowance
		})
	}
	return table
}

// summary has a line for each of Highball's columns in a comparison.
func (r *results) summary(program string) [][]string {
	table := [][]string{{program, "Geometric mean", "Worst row", "Rows lost"}}
	for _, column := range r.own() {
		worst := slices.MaxFunc(r.rows, func(a, b string) int { return cmp.Compare(r.lag(a, column), r.lag(b, column)) })
		lost, measured := 0, 0
		for _, row := range r.rows {
			if !math.IsNaN(r.median(row, column)) {
				measured++
			}
			if r.lost(row, column) {
				lost++
			}
		}
		table = append(table, []string{
			column,
			formatRatio(r.meanRatio(column)),
			fmt.Sprintf("%s (%s)", formatRatio(r.ratio(worst, column)), worst),
			fmt.Sprintf("%d of %d", lost, measured),
		})
	}
	return table
}

// formatFigure gives three significant digits or more, and never an exponent.
func formatFigure(value float64) string {
	if math.IsNaN(value) {
		return "-"
	}
	decimals := min(max(2-math.Floor(math.Log10(value)), 0), 4)
	return fmt.Sprintf("%.*f", int(decimals), value)
}

func formatRatio(ratio float64) string {
	if math.IsNaN(ratio) {
		return "-"
	}
	return fmt.Sprintf("%.2f", ratio)
}

// markdown lays a table out so that it reads well in a terminal too.
func markdown(table [][]string) string {
	widths := make([]int, len(table[0]))
	for _, line := range table {
		for i, text := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(text))
		}
	}
	rule := []string{strings.Repeat("-", widths[0])}
	for _, width := range widths[1:] {
		rule = append(rule, strings.Repeat("-", width-1)+":")
	}
	var out []byte
	for _, line := range slices.Concat(table[:1], [][]string{rule}, table[1:]) {
		out = fmt.Appendf(out, "| %-*s |", widths[0], line[0])
		for i, text := range line[1:] {
			out = fmt.Appendf(out, " %*s |", widths[i+1], text)
		}
		out = append(out, '\n')
	}
	return string(out)
}
