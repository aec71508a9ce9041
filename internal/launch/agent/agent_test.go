package agent

import (
	"fmt"
	"log"
	"maps"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/launch/spawn"
	"github.com/highball-mpi/highball/internal/testenv"
)

// TestMain lets this binary be the agent.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != Flag {
		m.Run()
	} else if err := Run(); err != nil {
		log.Fatal(err)
	}
}

// A controller is played by hand, against a real agent and its ranks.
type controller struct {
	*spawn.Process
	t      *testing.T
	output map[control.Port]string
	exits  map[int]syscall.WaitStatus
}

// start runs a shell script as each of so many ranks, of which the first reads input.
func start(t *testing.T, ranks int, script string) *controller {
	launch := control.Launch{Size: ranks, LocalSize: ranks, Programs: []control.Program{{Argv: []string{"bash", "-c", script}}}}
	for rank := range ranks {
		launch.Ranks = append(launch.Ranks, control.Rank{Rank: rank, LocalRank: rank, ReadsInput: rank == 0})
	}
	return startWith(t, launch)
}

func startWith(t *testing.T, launch control.Launch) *controller {
	process, err := spawn.Self(Flag)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		process.HangUp()
		orphans.Wait(process.PID)
	})
	process.Send(launch)
	return &controller{process, t, map[control.Port]string{}, map[int]syscall.WaitStatus{}}
}

// await takes messages until one of type M, and keeps the output and exits among them.
func await[M control.Message](c *controller) M {
	c.t.Helper()
	for {
		message, err := c.Receive()
		switch m := message.(type) {
		case nil:
			c.t.Fatalf("waiting for %T: %v, after %.300v", *new(M), err, c.output)
		case control.Data:
			c.output[m.Port] += string(m.Bytes)
		case control.Exited:
			c.exits[m.Rank] = m.Status
		}
		if m, ok := message.(M); ok {
			return m
		}
	}
}

func port(rank int, stream control.Stream) control.Port {
	return control.Port{Rank: rank, Stream: stream}
}

// line waits for the next line that rank 0 writes to a stream.
func (c *controller) line(stream control.Stream) string {
	c.t.Helper()
	for {
		if line, rest, whole := strings.Cut(c.output[port(0, stream)], "\n"); whole {
			c.output[port(0, stream)] = rest
			return line
		}
		await[control.Data](c)
	}
}

func (c *controller) pid() int {
	pid, err := strconv.Atoi(c.line(control.Stdout))
	if err != nil {
		c.t.Fatal(err)
	}
	return pid
}

func TestOutputAndExitsComeBeforeTheAgentFinishes(t *testing.T) {
	c := start(t, 2, `echo $PMI_RANK of $PMI_SIZE; printf oops >&2; exit $((PMI_RANK * 7))`)
	await[control.Finished](c)
	for rank := range 2 {
		out, errs := c.output[port(rank, control.Stdout)], c.output[port(rank, control.Stderr)]
		if status, exited := c.exits[rank]; !exited || status.ExitStatus() != 7*rank || out != fmt.Sprintln(rank, "of 2") || errs != "oops" {
			t.Errorf("rank %d: exits %v, output %q and %q", rank, c.exits, out, errs)
		}
	}
}

func TestARanksLastRequestComesBeforeItsExit(t *testing.T) {
	c := start(t, 1, `echo cmd=init >&$PMI_FD; read -u $PMI_FD reply; echo "cmd=abort after $reply" >&$PMI_FD`)
	if got := c.line(control.PMI); got != "cmd=init" {
		t.Fatalf("the request is %q", got)
	}
	c.Send(control.Data{Port: port(0, control.PMI), Bytes: []byte("rc=0\n")})
	await[control.Exited](c)
	if got := c.output[port(0, control.PMI)]; got != "cmd=abort after rc=0\n" {
		t.Errorf("before the exit came %q", got)
	}
}

func TestOnlyAReaderGetsInput(t *testing.T) {
	c := start(t, 2, `cat`)
	c.Send(control.Data{Port: port(0, control.Stdin), Bytes: []byte("some text")})
	if taken := await[control.Taken](c); taken != (control.Taken{Port: port(0, control.Stdin), Bytes: 9}) {
		t.Errorf("got %+v", taken)
	}
	c.Send(control.Data{Port: port(0, control.Stdin)})
	await[control.Finished](c)
	if first, second := c.output[port(0, control.Stdout)], c.output[port(1, control.Stdout)]; first != "some text" || second != "" {
		t.Errorf("the ranks read %q and %q", first, second)
	}
}

func TestAStreamWithoutCreditHoldsUpNoOther(t *testing.T) {
	const rounds = 3
	c := start(t, 1, fmt.Sprintf(`head -c %d /dev/zero >&2 & while read word; do echo $word; done`, rounds*control.MaxCredit))
	flood := port(0, control.Stderr)
	for round := 1; round <= rounds; round++ {
		for len(c.output[flood]) < round*control.MaxCredit {
			await[control.Data](c)
		}
		c.Send(control.Data{Port: port(0, control.Stdin), Bytes: []byte("ping\n")})
		if echo := c.line(control.Stdout); echo != "ping" || len(c.output[flood]) != round*control.MaxCredit {
			t.Fatalf("round %d: the echo is %q, after %d bytes of the flood", round, echo, len(c.output[flood]))
		}
		c.Send(control.Taken{Port: flood, Bytes: control.MaxCredit})
	}
}

func TestAProgramThatCannotRunFailsAsInAShell(t *testing.T) {
	for program, want := range map[string]control.Failed{
		"no-such-program": {Status: 127, Reason: `can't start rank 3: "no-such-program": no such program on PATH or in the working directory`},
		"/dev/null":       {Status: 126, Reason: `can't start rank 3: "/dev/null": permission denied`},
	} {
		c := startWith(t, control.Launch{Size: 4, Programs: []control.Program{{Argv: []string{program}}}, Ranks: []control.Rank{{Rank: 3}}})
		if got := await[control.Failed](c); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		await[control.Finished](c)
	}
}

func TestStopReachesARankThatIsStopped(t *testing.T) {
	c := start(t, 1, `echo $$; exec cat`)
	pid := c.pid()
	c.Send(control.Signal{Signal: unix.SIGSTOP})
	for want := map[int]control.Process{0: {PID: pid, Stopped: true}}; ; { // no event tells of another's child that stops
		c.Send(control.ProcessQuery{Processes: map[int]control.Process{0: {}}})
		if got := await[control.ProcessQuery](c).Processes; maps.Equal(got, want) {
			break
		} else if got[0].PID != pid {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	c.Send(control.Stop{Signal: unix.SIGTERM, Grace: time.Hour})
	if status := await[control.Exited](c).Status; status.Signal() != unix.SIGTERM {
		t.Errorf("the rank ended with %#x", status)
	}
}

func TestNothingOutlivesAJobThatFails(t *testing.T) {
	for name, c := range map[string]struct {
		wrapper string
		end     func(*controller)
	}{
		"the grace runs out":      {"setsid", func(c *controller) { c.Send(control.Stop{Signal: unix.SIGTERM}) }},
		"the controller hangs up": {"setsid", (*controller).HangUp},
		// This leaves only the death pipe, which reaches the rank's process group.
		"the agent is killed": {"", func(c *controller) { _ = unix.Kill(c.PID, unix.SIGKILL) }},
	} {
		t.Run(name, func(t *testing.T) {
			controller := start(t, 1, `trap "" TERM HUP; `+c.wrapper+` sh -c 'echo $$; exec tail -f /dev/null' & wait`)
			awaitDeath := testenv.WatchProcesses(t, controller.pid())
			c.end(controller)
			awaitDeath()
		})
	}
}
