package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/highball-mpi/highball/cmd/highball/commands"
	"github.com/highball-mpi/highball/internal/diagnose/crossjob"
	"github.com/highball-mpi/highball/internal/diagnose/query"
)

func ps(args []string) error {
	if len(args) > 0 {
		return commands.UsageError("ps takes no arguments")
	}
	jobs, err := query.List()
	if err != nil {
		return err
	}
	_, err = fmt.Print(listing(jobs))
	return err
}

func listing(jobs []*query.Job) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "JOB\tAGE\tRANKS\tCOMMAND")
	for _, j := range jobs {
		if j.Trouble != nil {
			_, _ = fmt.Fprintf(table, "%d\t?\t?\t(%v)\n", j.ID, j.Trouble)
		} else {
			_, _ = fmt.Fprintf(table, "%d\t%v\t%d\t%s\n", j.ID, time.Since(j.Started).Truncate(time.Second), j.Ranks, j.CommandLine())
		}
	}
	_ = table.Flush() // a Builder takes all
	return text.String()
}

func why(args []string) error {
	var id, format string
	var details bool
	for _, arg := range args {
		switch {
		case arg == "--details":
			details = true
		case arg == "--json" || arg == "--dot":
			if format != "" && format != arg {
				return commands.UsageError("why takes --json or --dot, not both")
			}
			format = arg
		case strings.HasPrefix(arg, "-"):
			return commands.UsageError(fmt.Sprintf("why has no option %q", arg))
		case id != "":
			return commands.UsageError("why takes one job")
		default:
			id = arg
		}
	}
	job, err := choose(id)
	if err != nil {
		return err
	}
	f, err := job.Ask(query.Why)
	if err != nil {
		return err
	}
	var text string
	switch format {
	case "--json":
		text = string(f.JSON())
	case "--dot":
		text = f.Graphviz()
	default:
		text = f.Text(details) + crossjob.Awaited(job.Name, f, details)
	}
	_, err = fmt.Fprintln(os.Stdout, strings.TrimSuffix(text, "\n"))
	return err
}

func choose(id string) (*query.Job, error) {
	const where = "a job is asked on the host of its mpirun, or else of its rank 0"
	jobs, err := query.List()
	if id != "" {
		jobs = slices.DeleteFunc(jobs, func(j *query.Job) bool { return strconv.Itoa(j.ID) != id })
	} else {
		jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *query.Job) bool { // the job that the user started is meant
			return slices.ContainsFunc(jobs, func(parent *query.Job) bool { return parent.ID == j.Spawner })
		})
	}
	switch {
	case err != nil:
		return nil, err
	case len(jobs) == 1:
		return jobs[0], nil
	case len(jobs) > 1:
		return nil, fmt.Errorf("you have %d jobs on this host; name one, as in \"highball why %d\"\n%s",
			len(jobs), jobs[0].ID, strings.TrimSuffix(listing(jobs), "\n"))
	case id != "":
		return nil, fmt.Errorf("you have no job %q on this host; %s", id, where)
	}
	return nil, errors.New("you have no job on this host; " + where)
}
