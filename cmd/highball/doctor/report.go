package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A finding is one line of the doctor's report. Ranks print theirs as JSON.
type finding struct {
	Host  string
	Check string
	Text  string
	Fix   string  // empty if all is well
	Speed float64 // in Mbit/s, for the rails
}

var checks = []string{"launch", "rails", "fabric", "copy", "limits", "binding"}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}

// report gives hosts that are alike one line.
func report(findings []finding) error {
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(slices.Index(checks, a.Check)-slices.Index(checks, b.Check), strings.Compare(a.Host, b.Host))
	})
	var distinct []finding
	hosts, problems := map[finding][]string{}, 0
	for _, f := range findings {
		host := f.Host
		if f.Host = ""; hosts[f] == nil {
			distinct = append(distinct, f)
		}
		hosts[f] = append(hosts[f], host)
	}
	const indent, mostNamed = "\n              ", 4
	for _, f := range distinct {
		verdict, text, names := "ok", f.Text, hosts[f]
		if len(names) > mostNamed {
			names = append(names[:mostNamed-1], countOf(len(names)-mostNamed+1, "other"))
		}
		if names[0] != "" {
			text = strings.Join(names, ", ") + ": " + text
		}
		if f.Fix != "" {
			verdict, text, problems = "FIX", text+"\nto fix: "+f.Fix, problems+1
		}
		if _, err := fmt.Printf("%-4s %-8s %s\n", verdict, f.Check, strings.ReplaceAll(text, "\n", indent)); err != nil {
			return err
		}
	}
	if problems > 0 {
		return errors.New(countOf(problems, "thing") + " to fix")
	}
	return nil
}
