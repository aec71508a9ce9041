package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A figure is one measurement. Lower is always better.
type figure struct {
	name  string
	value float64
}

// parseFigure reads a "name/size value" line. It passes over any other, since some MPIs print their
// warnings to standard output.
func parseFigure(line string) (f figure, found bool, err error) {
	fields := strings.Fields(line)
	if len(fields) != 2 || !isRow(fields[0]) {
		return f, false, nil
	}
	value, err := strconv.ParseFloat(fields[1], 64)
	if err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return f, false, fmt.Errorf("%s is %q, which is no measurement", fields[0], fields[1])
	}
	return figure{fields[0], value}, true, nil
}

// isRow reports whether a word has the form "name/size".
func isRow(word string) bool {
	_, size, _ := strings.Cut(word, "/")
	_, err := strconv.Atoi(size)
	return err == nil
}

func parseFigures(printed string) ([]figure, error) {
	var figures []figure
	for line := range strings.Lines(printed) {
		f, found, err := parseFigure(line)
		if err != nil {
			return nil, err
		}
		if found {
			figures = append(figures, f)
		}
	}
	if len(figures) == 0 {
		return nil, errors.New("the job printed no figures")
	}
	return figures, nil
}

// results holds each contender's figures, one for each turn. Where there is nothing to compute
// from, its methods return NaN.
type results struct {
	rows, columns []string // in order of first appearance
	turns         map[cell][]float64
	negligible    float64 // a smaller difference between two figures is no loss
}

type cell struct{ row, column string }

// add records a contender's next turn.
func (r *results) add(column string, figures []figure) {
	if r.turns == nil {
		r.turns = map[cell][]float64{}
	}
	if !slices.Contains(r.columns, column) {
		r.columns = append(r.columns, column)
	}
	for _, f := range figures {
		if !slices.Contains(r.rows, f.name) {
			r.rows = append(r.rows, f.name)
		}
		at := cell{f.name, column}
		r.turns[at] = append(r.turns[at], f.value)
	}
}

func isHighball(column string) bool { return column == fromC || column == fromGo }

func (r *results) peers() []string { return slices.DeleteFunc(slices.Clone(r.columns), isHighball) }

// own returns Highball's columns.
func (r *results) own() []string {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c string) bool { return !isHighball(c) })
}

func (r *results) median(row, column string) float64 { return median(r.turns[cell{row, column}]) }

// over is the median of one contender's figure over another's in the same turn.
func (r *results) over(row, column, other string) float64 {
	own, theirs := r.turns[cell{row, column}], r.turns[cell{row, other}] // fewer, if one failed
	ratios := make([]float64, min(len(own), len(theirs)))
	for turn := range ratios {
		ratios[turn] = own[turn] / theirs[turn]
	}
	return median(ratios)
}

// ratio is a contender's figure over that of the peer that makes it highest.
func (r *results) ratio(row, column string) float64 {
	highest := math.NaN()
	for _, peer := range r.peers() {
		if ratio := r.over(row, column, peer); cmp.Less(highest, ratio) { // NaN is the least
			highest = ratio
		}
	}
	return highest
}

// lag is the ratio, but at most 1 where no peer is ahead by more than a negligible amount.
func (r *results) lag(row, column string) float64 {
	ahead := func(peer string) bool { return r.median(row, column)-r.median(row, peer) >= r.negligible }
	if slices.ContainsFunc(r.peers(), ahead) {
		return r.ratio(row, column)
	}
	return min(r.ratio(row, column), 1)
}

// lost reports whether a contender lags by more than the noise.
func (r *results) lost(row, column string) bool { return r.lag(row, column) > 1.05 }

// meanRatio is the geometric mean of a contender's ratios, in which a halving cancels a doubling.
func (r *results) meanRatio(column string) float64 {
	var sum, count float64
	for _, row := range r.rows {
		if ratio := r.ratio(row, column); !math.IsNaN(ratio) {
			sum += math.Log(ratio)
			count++
		}
	}
	return math.Exp(sum / count)
}

func median(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}
