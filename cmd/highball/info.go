package main

import (
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/highball-mpi/highball/cmd/highball/commands"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/param"
)

const mostHosts = 1 << 20

func info(args []string) error {
	values, err := param.FromEnviron(os.Environ())
	if err != nil {
		return err
	}
	if len(args) == 0 {
		_, err = fmt.Print(param.Listing(values))
		return err
	}
	if len(args) != 2 || args[0] != "collectives" {
		return commands.UsageError(`info takes no arguments, or "collectives" and a number of hosts`)
	}
	hosts, err := strconv.Atoi(args[1])
	if err != nil || hosts < 2 || hosts > mostHosts {
		return commands.UsageError(fmt.Sprintf("the number of hosts is %q, but must be from 2 to %d", args[1], mostHosts))
	}
	return listChoices(values, hosts)
}

func listChoices(values param.Values, hosts int) error {
	network := coll.NewNetwork(values.NetworkMicroseconds, values.NetworkMegabits)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "Among %d hosts of one rank, with coll_latency %d µs and coll_bandwidth %d Mbit/s.\n"+
		"Bytes are those of the message, or of one rank's block.\n\nCollective\tFrom bytes\tAlgorithm\tTime there\n",
		hosts, values.NetworkMicroseconds, values.NetworkMegabits)
	for _, c := range []struct {
		name string
		kind coll.Kind
	}{
		{"Barrier", coll.Barrier}, {"Bcast", coll.Bcast}, {"Reduce", coll.Reduce}, {"Allreduce", coll.Allreduce},
		{"Gather", coll.Gather}, {"Scatter", coll.Scatter}, {"Allgather", coll.Allgather}, {"Alltoall", coll.Alltoall},
		{"Reduce_scatter", coll.ReduceScatterBlock}, {"Scan", coll.Scan},
	} {
		name, last := "MPI_"+c.name, ""
		for bytes := 0; bytes <= 1<<30; bytes = max(2*bytes, 8) {
			if algorithm, took := network.Predict(c.kind, hosts, bytes); algorithm != last {
				_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%v\n", name, bytes, algorithm, took.Round(time.Microsecond))
				name, last = "", algorithm
			}
		}
	}
	return table.Flush()
}
