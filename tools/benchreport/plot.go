package main

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// savePlot draws a bar for each row and language: Highball's ratios, on a logarithmic axis so that a
// win and a loss by the same factor look alike. Without peers it draws the times.
func savePlot(r *results, title string, paths ...string) error {
	p := plot.New()
	p.Title.Text = title
	p.X.Label.Text = "microseconds"
	value, step := r.median, 10.0
	compared := len(r.peers()) > 0
	if compared {
		p.X.Label.Text = "Highball's time over the best peer's (left of 1, Highball is faster)"
		value, step = r.ratio, 2
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = nil, color.Gray{Y: 150}
	p.Add(grid)

	// A row has no ratio if every peer failed before it.
	rows := slices.DeleteFunc(slices.Clone(r.rows), func(row string) bool { return math.IsNaN(value(row, fromC)) })
	slices.Reverse(rows) // the axis runs upwards
	colors := map[string]color.Color{fromC: color.RGBA{0x00, 0x72, 0xb2, 0xff}, fromGo: color.RGBA{0xe6, 0x9f, 0x00, 0xff}}
	columns := r.own()
	for series, column := range columns {
		offset := vg.Length(len(columns)-1-2*series) * barWidth / 2
		values := make([]float64, len(rows))
		for i, row := range rows {
			values[i] = value(row, column)
		}
		bars, labels, err := labelledBars(values, step)
		if err != nil {
			return fmt.Errorf("plotting %s: %w", column, err)
		}
		bars.Color, bars.Offset, labels.Offset.Y = colors[column], offset, offset
		p.Add(bars, labels)
		legend := column
		if compared {
			legend += fmt.Sprintf(", mean %.2f", r.meanRatio(column))
		}
		p.Legend.Add(legend, bars)
	}

	p.NominalY(rows...)
	p.Y.Min, p.Y.Max = -0.7, float64(len(rows))+1 // the legend has the top to itself
	p.Legend.Top, p.Legend.Padding = true, 3
	p.X.Min, p.X.Max = math.Floor(p.X.Min-0.2), math.Ceil(p.X.Max+0.2)
	var ticks plot.ConstantTicks
	for power := p.X.Min; power <= p.X.Max; power++ {
		ticks = append(ticks, plot.Tick{Value: power, Label: fmt.Sprintf("%.6g", math.Pow(step, power))})
	}
	p.X.Tick.Marker = ticks

	for _, path := range paths {
		if err := saveWithMargin(p, 9*vg.Inch, 1.8*vg.Inch+vg.Length(len(rows))*(vg.Length(len(columns))+0.8)*barWidth, path); err != nil {
			return err
		}
	}
	return nil
}

func saveWithMargin(p *plot.Plot, width, height vg.Length, path string) error {
	canvas, err := draw.NewFormattedCanvas(width, height, strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		return err
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	const margin = 12
	p.Draw(draw.Crop(whole, margin, -margin, margin, -margin))
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}

const barWidth vg.Length = 9

// labelledBars returns bars as long as the values' logarithms, and the values as text at their ends.
// A NaN, from a row that the Go twin skips, has neither.
func labelledBars(values []float64, base float64) (*plotter.BarChart, *plotter.Labels, error) {
	var lengths plotter.Values
	var ends plotter.XYLabels
	for i, value := range values {
		length, label := math.Log(value)/math.Log(base), fmt.Sprintf(" %.2f ", value)
		if math.IsNaN(value) {
			length, label = 0, ""
		}
		lengths = append(lengths, length)
		ends.XYs = append(ends.XYs, plotter.XY{X: length, Y: float64(i)})
		ends.Labels = append(ends.Labels, label)
	}
	bars, err := plotter.NewBarChart(lengths, barWidth)
	if err != nil {
		return nil, nil, err
	}
	bars.Horizontal, bars.LineStyle.Width = true, 0
	labels, err := plotter.NewLabels(ends)
	if err != nil {
		return nil, nil, err
	}
	for i, length := range lengths {
		style := &labels.TextStyle[i]
		style.Font.Size, style.YAlign = barWidth, -0.4
		if length < 0 {
			style.XAlign = -1
		}
	}
	return bars, labels, nil
}
