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

// comparison is medians, with Highball's ratios if any peer ran. Lost rows have theirs in bold.
func (r *results) comparison(unit string) [][]string {
	table := r.medians(unit)
	if len(r.peers()) == 0 {
		return table
	}
	for _, column := range r.own() {
		table[0] = append(table[0], strings.TrimPrefix(column, "Highball ")+" ratio")
		for i, row := range r.rows {
			text := formatRatio(r.ratio(row, column))
			if r.lost(row, column) {
				text = "**" + text + "**"
			}
			table[i+1] = append(table[i+1], text)
		}
	}
	return table
}

// summary has a line for each of Highball's columns in a comparison.
func (r *results) summary(program string) [][]string {
	table := [][]string{{program, "Geometric mean", "Worst row", "Rows lost"}}
	for _, column := range r.own() {
		worst := slices.MaxFunc(r.rows, func(a, b string) int { return cmp.Compare(r.lag(a, column), r.lag(b, column)) })
		lost := 0
		for _, row := range r.rows {
			if r.lost(row, column) {
				lost++
			}
		}
		table = append(table, []string{
			column,
			formatRatio(r.meanRatio(column)),
			fmt.Sprintf("%s (%s)", formatRatio(r.ratio(worst, column)), worst),
			fmt.Sprintf("%d of %d", lost, len(r.rows)),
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
