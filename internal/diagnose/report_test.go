package diagnose_test

import (
	"encoding/json"
	"flag"
	"html"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/highball-mpi/highball/internal/diagnose" //nolint:revive,staticcheck // the scenes are made of its types
	"github.com/highball-mpi/highball/internal/testenv"
)

var updateReports = flag.Bool("update-reports", false, "rewrite testdata/reports.txt")

// The communicators of a scene.
const (
	onWorld = iota * 4
	onSolver
	onOdd
)

// A scene is a finding, made by hand.
type scene struct{ *Finding }

func newScene(kind Kind, size int) scene {
	return scene{&Finding{Kind: kind, Size: size, Snapshots: map[int]*Snapshot{}, Stood: 30 * time.Second}}
}

func (c scene) rank(rank int) *Snapshot {
	if c.Snapshots[rank] == nil {
		all := Ranks{{First: 0, Stride: 1, Count: c.Size}}
		c.Snapshots[rank] = &Snapshot{Rank: rank, Host: "node1", PID: 100 + rank, Solitary: true, Budget: 8 << 20, FirstBudget: 8 << 20, BudgetCap: 2 << 30,
			Comms: map[uint64]Comm{
				onWorld:  {Name: "MPI_COMM_WORLD", Members: all},
				onSolver: {Name: "solver", Members: all},
				onOdd:    {Members: Ranks{{First: 1, Stride: 2, Count: c.Size / 2}}},
			}}
	}
	return c.Snapshots[rank]
}

// waits has a rank wait for any of the needs.
func (c scene) waits(rank int, call string, line int, needs ...Need) scene {
	w := Wait{Call: call, Site: "solver.c:" + strconv.Itoa(line), Waited: 12 * time.Second, Polling: call == "MPI_Test"}
	for _, need := range needs {
		w.Alternatives = append(w.Alternatives, []Need{need})
	}
	c.rank(rank).Waits = append(c.rank(rank).Waits, w)
	return c
}

// meets has ranks wait in a collective, each for the next, as an algorithm might.
func (c scene) meets(call string, root int, comm uint64, first, last int) scene {
	for rank := first; rank <= last; rank++ {
		c.waits(rank, call, 91, Need{Kind: NeedMessage, Peer: (rank + 1) % c.Size, Comm: comm, Collective: &Collective{Sequence: 2, Name: call, Root: root}})
	}
	return c
}

func (c scene) finalizes(ranks ...int) scene {
	for _, rank := range ranks {
		c.waits(rank, "MPI_Finalize", 120).rank(rank).Finalizing = true
	}
	return c
}

func (c scene) holds(rank int, message Need) scene {
	c.rank(rank).Unreceived = append(c.rank(rank).Unreceived, message)
	return c
}

func (c scene) each(change func(c scene, rank int)) scene {
	for rank := range c.Size {
		change(c, rank)
	}
	return c
}

func (c scene) with(change func(c scene)) scene {
	change(c)
	return c
}

func (c scene) finding() *Finding {
	if c.Kind != Overview {
		c.Stuck = slices.Sorted(maps.Keys(c.Snapshots))
	}
	return c.Finding
}

func messageFrom(peer, tag int, comm uint64) Need {
	return Need{Kind: NeedMessage, Peer: peer, Tag: tag, Comm: comm, Size: 4}
}

func sendTo(peer, tag, size int) Need {
	return Need{Kind: NeedReceive, Peer: peer, Tag: tag, Size: size, Starved: size == 8}
}

func wrongTagScene() scene {
	return newScene(Deadlock, 4).meets("MPI_Barrier", -1, onWorld, 0, 2).
		waits(3, "MPI_Recv", 88, messageFrom(0, 42, onWorld)).holds(3, messageFrom(0, 41, onWorld))
}

func floodScene(kind Kind) scene {
	return newScene(kind, 2).each(func(c scene, rank int) { c.waits(rank, "MPI_Send", 40, sendTo(1-rank, 7, 8)) })
}

func stoppedScene() scene {
	return newScene(Overview, 6).meets("MPI_Allreduce", -1, onWorld, 0, 1).waits(2, "MPI_Recv", 88, messageFrom(3, 7, onWorld)).
		holds(2, Need{Peer: 0, Tag: 9, Size: 16, Count: 3}).with(func(c scene) {
		c.rank(4).Peers = []Peer{{Rank: 2, Sent: 5, Received: 4, Credit: 4096, Share: 8192, Link: "tcp, eth0 up"}}
		c.Absent = map[int]Absence{3: {Host: "node2", PID: 77, State: "stopped"}}
	})
}

func TestReports(t *testing.T) {
	deadlock := func(size int) scene { return newScene(Deadlock, size) }
	var transcript strings.Builder
	for _, c := range []struct {
		name string
		scene
	}{
		{"another tag", wrongTagScene()},
		{"another communicator", deadlock(2).finalizes(0).waits(1, "MPI_Probe", 88, messageFrom(0, -2, onWorld)).holds(1, messageFrom(0, 7, onSolver))},
		{"another source", deadlock(4).finalizes(0, 1, 2).waits(3, "MPI_Recv", 88, messageFrom(0, 7, onWorld)).holds(3, messageFrom(1, 7, onWorld))},
		{"another receiver", deadlock(3).finalizes(0, 1).waits(2, "MPI_Recv", 88, messageFrom(0, 7, onWorld)).holds(1, messageFrom(0, 7, onWorld))},
		{"a blocked send with another tag", deadlock(2).waits(0, "MPI_Ssend", 80, sendTo(1, 41, 4)).waits(1, "MPI_Recv", 88, messageFrom(0, 42, onWorld))},
		{"both receive, in a part of the job", deadlock(4).waits(1, "MPI_Recv", 88, messageFrom(3, 7, onOdd)).waits(3, "MPI_Recv", 88, messageFrom(1, 7, onOdd))},
		{"both send", deadlock(2).each(func(c scene, rank int) { c.waits(rank, "MPI_Send", 40, sendTo(1-rank, 7, 64<<20)) })},
		{"to itself", deadlock(1).waits(0, "MPI_Ssend", 40, sendTo(0, 7, 1))},
		{"any source", deadlock(4).finalizes(1, 2, 3).waits(0, "MPI_Recv", 88, messageFrom(AnyRank, -2, onWorld))},
		{"any of several", deadlock(4).finalizes(1, 2, 3).waits(0, "MPI_Waitany", 88, messageFrom(1, 7, onWorld), sendTo(2, 7, 100), messageFrom(3, 7, onWorld))},
		{"a skipped barrier", deadlock(6).meets("MPI_Barrier", -1, onWorld, 0, 3).finalizes(4, 5)},
		{"a reduction that some have left", deadlock(4).meets("MPI_Reduce", 0, onWorld, 0, 0).finalizes(1, 2, 3)},
		{"two operations", deadlock(4).meets("MPI_Bcast", 0, onWorld, 0, 2).meets("MPI_Reduce", 0, onWorld, 3, 3)},
		{"two roots", deadlock(4).meets("MPI_Bcast", 3, onWorld, 0, 2).meets("MPI_Bcast", 0, onWorld, 3, 3)},
		{"two communicators", deadlock(4).meets("MPI_Barrier", -1, onWorld, 0, 1).meets("MPI_Allreduce", -1, onSolver, 2, 3)},
		{"a ring of 10,000", deadlock(10000).each(func(c scene, rank int) { c.waits(rank, "MPI_Ssend", 40, sendTo((rank+1)%c.Size, 7, 4)) })},
		{"5,000 pairs", deadlock(10000).each(func(c scene, rank int) { c.waits(rank, "MPI_Recv", 88, messageFrom(rank^1, 7, onWorld)) })},
		{"10,000 that all differ", deadlock(10000).each(func(c scene, rank int) {
			c.waits(rank, "MPI_Recv", 88, messageFrom(rank^1, rank, onWorld)).holds(rank, messageFrom(rank^1, rank^1, onWorld))
		})},
		{"10,000 for any source", deadlock(10000).each(func(c scene, rank int) { c.waits(rank, "MPI_Recv", 88, messageFrom(AnyRank, 7, onWorld)) })},
		{"one missing of 10,000", deadlock(10000).meets("MPI_Allreduce", -1, onWorld, 0, 9998).waits(9999, "MPI_Recv", 88, messageFrom(5, 7, onWorld))},
		{"polling", newScene(NoProgress, 4).meets("MPI_Barrier", -1, onWorld, 1, 3).waits(0, "MPI_Test", 60, messageFrom(3, 7, onWorld))},
		{"goroutines", newScene(NoProgress, 2).each(func(c scene, rank int) {
			c.waits(rank, "mpi.Recv", 88, messageFrom(1-rank, 7, onWorld)).rank(rank).Solitary = false
		})},
		{"any source in Go", deadlock(2).waits(0, "mpi.Recv", 88, messageFrom(AnyRank, -2, onWorld)).
			waits(1, "mpi.Finalize", 120).with(func(c scene) { c.rank(1).Finalizing = true })},
		{"epochs in Go", deadlock(2).waits(0, "mpi.(*Window).Start", 50, Need{Kind: NeedPost, Peer: 1}).
			waits(1, "mpi.(*Window).Wait", 60, Need{Kind: NeedComplete, Peer: 0})},
		{"Go and C", deadlock(2).waits(0, "mpi.Recv", 88, messageFrom(1, 7, onWorld)).waits(1, "MPI_Recv", 88, messageFrom(0, 7, onWorld))},
		{"undelivered", newScene(Undelivered, 2).each(func(c scene, rank int) {
			c.waits(rank, "MPI_Recv", 88, messageFrom(1-rank, 7, onWorld))
			c.rank(rank).Peers = []Peer{{Rank: 1 - rank, Sent: uint64(5 + rank), Received: 5, Credit: 4096, Share: 8192, Link: "tcp, eth0 down"}}
		})},
		{"buffering", floodScene(Buffering)},
		{"at the cap", floodScene(OutOfBudget).each(func(c scene, rank int) { c.rank(rank).Budget = 2 << 30 })},
		{"overview", stoppedScene()},
		{"overview of a cycle", wrongTagScene().with(func(c scene) { c.Kind, c.Stuck = Overview, []int{0, 1, 2, 3} })},
		{"overview of a straggler", newScene(Overview, 3).finalizes(0, 1).with(func(c scene) { c.rank(2) })},
		{"overview of a busy job", newScene(Overview, 3).each(func(c scene, rank int) { c.rank(rank) })},
	} {
		transcript.WriteString("== " + c.name + "\n" + c.finding().Text(false) + "\n")
		if boxes := strings.Count(c.Graphviz(), "fillcolor"); boxes == 0 || boxes > 25 {
			t.Errorf("%s: the picture has %d boxes", c.name, boxes)
		}
	}
	transcript.WriteString("== details\n" + stoppedScene().Text(true) + "\n== picture\n" + stoppedScene().Graphviz())

	const path = "testdata/reports.txt"
	if *updateReports {
		if err := os.WriteFile(path, []byte(transcript.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != transcript.String() {
		t.Errorf("the reports differ from %s (%v); run with -update-reports, and read the difference", path, err)
	}
}

const awkwardName = "a\"]\\N&lt;\x1b[2J\n\t\v\u009b\u202e\x7f%s"

func awkwardFinding() *Finding {
	return stoppedScene().with(func(c scene) {
		c.Absent[3] = Absence{Host: awkwardName, PID: 1, State: awkwardName}
		for _, s := range c.Snapshots {
			s.Host, s.Comms[onWorld] = awkwardName, Comm{Name: awkwardName, Members: s.Comms[onWorld].Members}
			s.Peers = []Peer{{Link: awkwardName}}
			for i := range s.Waits {
				s.Waits[i].Site = awkwardName
			}
		}
	}).finding()
}

func TestNamesStayPlainText(t *testing.T) {
	f := awkwardFinding()
	for _, output := range []string{f.Text(true), string(f.JSON()), strings.ReplaceAll(f.Graphviz(), "\n\t", "\n")} {
		if strings.ContainsFunc(output, func(c rune) bool { return c != '\n' && !strconv.IsPrint(c) }) {
			t.Errorf("a control character in %q", output)
		}
	}
	if got, want := strings.Count(f.Text(false), "\n"), strings.Count(stoppedScene().Text(false), "\n"); got != want {
		t.Errorf("%d lines, but %d with ordinary names", got, want)
	}
	var decoded Finding
	if err := json.Unmarshal(f.JSON(), &decoded); err != nil || !reflect.DeepEqual(&decoded, f) {
		t.Errorf("JSON changed the finding (%v): %s", err, f.JSON())
	}
}

func TestGraphvizDrawsNamesAsTheyAre(t *testing.T) {
	dot := exec.Command(testenv.Tool(t, "dot"), "-Tsvg")
	dot.Stdin = strings.NewReader(awkwardFinding().Graphviz())
	svg, err := dot.Output()
	if want := strconv.Quote(awkwardName); err != nil || !strings.Contains(html.UnescapeString(string(svg)), want) {
		t.Errorf("no %s in the picture (%v):\n%s", want, err, svg)
	}
}

func BenchmarkReportOf10000(b *testing.B) {
	f := newScene(Deadlock, 10000).each(func(c scene, rank int) { c.waits(rank, "MPI_Recv", 88, messageFrom(rank^1, rank, onWorld)) }).finding()
	for b.Loop() {
		f.Text(false)
	}
}
