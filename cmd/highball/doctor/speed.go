package doctor

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/mpi"
)

// measureSpeed has every host send to the next at once, so it takes as long for any number of them.
func measureSpeed(world *mpi.Comm, next string) (f finding, err error) {
	if _, err := stream(world, 300*time.Millisecond); err != nil { // rails are found, and their speeds learnt
		return f, err
	}
	before, started := bytesSent(), time.Now()
	total, err := stream(world, time.Second)
	after, took := bytesSent(), time.Since(started)
	megabits := func(bytes int) float64 { return float64(bytes) * 8 / 1e6 / took.Seconds() }
	var rails []string
	for _, nic := range slices.Sorted(maps.Keys(after)) {
		if sent := after[nic] - before[nic]; sent > total/1000 {
			rails = append(rails, fmt.Sprintf("%s %.0f", nic, megabits(sent)))
		}
	}
	f = finding{Check: "rails", Speed: megabits(total)}
	f.Text = fmt.Sprintf("%.0f Mbit/s to %s (with headers: %s)", f.Speed, next, strings.Join(rails, ", "))
	return f, err
}

// stream sends to the next rank for so long, and returns the bytes. Several streams keep the rails full.
func stream(world *mpi.Comm, duration time.Duration) (total int, err error) {
	const streams, length = 4, 2 << 20
	var sent atomic.Int64
	var all sync.WaitGroup
	var errs [2 * streams]error
	end := time.Now().Add(duration)
	for i := range streams { // a message's first byte says that it is the last
		all.Go(func() {
			for out := make([]bool, length); !out[0] && errs[i] == nil; sent.Add(length) {
				out[0] = time.Now().After(end)
				errs[i] = mpi.Ssend(world, out, (world.Rank()+1)%world.Size(), 1+i)
			}
		})
		all.Go(func() {
			for in := make([]bool, length); !in[0] && errs[streams+i] == nil; {
				_, errs[streams+i] = mpi.Recv(world, in, mpi.AnySource, 1+i)
			}
		})
	}
	all.Wait()
	return int(sent.Load()), errors.Join(errs[:]...)
}

// bytesSent reads the kernel's count for each interface.
func bytesSent() map[string]int {
	const sentColumn = 8
	counts := map[string]int{}
	table, _ := os.ReadFile("/proc/net/dev") // without it the report has only the total
	for line := range strings.Lines(string(table)) {
		name, numbers, _ := strings.Cut(line, ":")
		if columns := strings.Fields(numbers); len(columns) > sentColumn {
			counts[strings.TrimSpace(name)], _ = strconv.Atoi(columns[sentColumn])
		}
	}
	return counts
}
