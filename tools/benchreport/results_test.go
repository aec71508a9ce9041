package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestParseFigures(t *testing.T) {
	got, err := parseFigures("[17] UCX WARN no device\nlatency/8 0.0912\nsee /etc/ucx\n\nbarrier/0 12\n")
	if want := []figure{{"latency/8", 0.0912}, {"barrier/0", 12}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, bad := range []string{"", "a warning\n", "rate/8 fast", "rate/8 -1", "rate/8 nan", "rate/8 inf"} {
		if got, err := parseFigures(bad); err == nil {
			t.Errorf("%q parsed as %v", bad, got)
		}
	}
}

func TestMedian(t *testing.T) {
	if odd, even, none := median([]float64{9, 1, 2}), median([]float64{9, 1, 4, 2}), median(nil); odd != 2 || even != 3 || !math.IsNaN(none) {
		t.Errorf("got %v, %v, %v; want 2, 3, NaN", odd, even, none)
	}
}

// In row a/1, C's ratios turn by turn have the medians 1/4 to P and 1/5 to Q, while the ratio of the
// medians is 1/2. Peer Q failed before b/1. In c/1 both languages are behind, but C negligibly.
func sample() *results {
	r := results{negligible: 0.02}
	for _, turn := range [][4]float64{{1, 2, 4, 5}, {5, 10, 20, 10}, {10, 160, 80, 90}} {
		r.add(fromC, []figure{{"a/1", turn[0]}, {"b/1", 1040}, {"c/1", 0.02}})
		r.add(fromGo, []figure{{"a/1", turn[1]}, {"b/1", 2000}, {"c/1", 0.04}})
		r.add("P", []figure{{"a/1", turn[2]}, {"b/1", 1000}, {"c/1", 0.01}})
		r.add("Q", []figure{{"a/1", turn[3]}})
	}
	return &r
}

func TestComparisonIsTurnByTurnWithTheHardestPeer(t *testing.T) {
	want := `
| us  | Highball C | Highball Go |      P |    Q | C ratio | Go ratio |   Go / C |
| --- | ---------: | ----------: | -----: | ---: | ------: | -------: | -------: |
| a/1 |       5.00 |        10.0 |   20.0 | 10.0 |    0.25 |     1.00 | **2.00** |
| b/1 |       1040 |        2000 |   1000 |    - |    1.04 | **2.00** | **1.92** |
| c/1 |     0.0200 |      0.0400 | 0.0100 |    - |    2.00 | **4.00** | **2.00** |
`
	if got := "\n" + markdown(sample().comparison("us")); got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestANegligibleLagCountsOnlyInTheMean(t *testing.T) {
	want := `
| x.c         | Geometric mean |  Worst row | Rows lost |
| ----------- | -------------: | ---------: | --------: |
| Highball C  |           0.80 | 1.04 (b/1) |    0 of 3 |
| Highball Go |           2.00 | 4.00 (c/1) |    2 of 3 |
`
	if got := "\n" + markdown(sample().summary("x.c")); got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

// skipping is of a program whose Go twin skips the first row.
func skipping() *results {
	var r results
	r.add(fromC, []figure{{"a/1", 8}, {"b/1", 1}})
	r.add(fromGo, []figure{{"b/1", 3}})
	r.add("P", []figure{{"a/1", 2}, {"b/1", 1}})
	return &r
}

func TestASkippedRowIsLeftOutOfTheSummary(t *testing.T) {
	if got, want := skipping().summary("x.c")[2], []string{fromGo, "3.00", "3.00 (b/1)", "1 of 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// abandoned is of a program whose one peer failed after the first row.
func abandoned() *results {
	var r results
	r.add(fromC, []figure{{"a/1", 3}, {"b/1", 1}})
	r.add("P", []figure{{"a/1", 2}})
	return &r
}

func alone() *results {
	var r results
	r.add(fromC, []figure{{"a/1", 0.05}})
	r.add(fromGo, []figure{{"a/1", 300}})
	return &r
}

func TestWithoutPeersOnlyGoAndCAreCompared(t *testing.T) {
	if got, want := alone().comparison("us"), []string{"a/1", "0.0500", "300", "**6000.00**"}; len(got) != 2 || !slices.Equal(got[1], want) {
		t.Errorf("got %q, want a heading and %q", got, want)
	}
}

func TestPlotShowsRatiosOrElseTimes(t *testing.T) {
	for want, r := range map[string]*results{"Highball Go, mean 2.00": sample(), "Highball C, mean 1.50": abandoned(), "Highball Go, mean 3.00": skipping(), "300.00": alone()} {
		path := filepath.Join(t.TempDir(), "plot.svg")
		if err := savePlot(r, "Speed", path); err != nil {
			t.Fatal(err)
		}
		if svg, err := os.ReadFile(path); err != nil || !strings.Contains(string(svg), want) {
			t.Errorf("the plot lacks %q (%v)", want, err)
		}
	}
}
