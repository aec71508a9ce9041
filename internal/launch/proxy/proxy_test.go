package proxy

import (
	"fmt"
	"log"
	"maps"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/agent"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/launch/spawn"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/testenv"
)

// TestMain lets this binary be a proxy or an agent.
func TestMain(m *testing.M) {
	roles := map[string]func() error{RootFlag: RunRoot, RemoteFlag: RunRemote, agent.Flag: agent.Run}
	if role := roles[os.Args[len(os.Args)-1]]; role == nil {
		m.Run()
	} else if err := role(); err != nil {
		log.Fatal(err)
	}
}

// A controller is played by hand, against a real tree of proxies on this host.
type controller struct {
	*spawn.Process
	t   *testing.T
	dir string
}

// start starts a root proxy. Its remote shell runs the script login, and then the command on this host.
func start(t *testing.T, login string) *controller {
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	params, err := param.FromEnviron([]string{"OMPI_MCA_btl_tcp_if_include=lo"}) // so no port is opened
	if err != nil {
		t.Fatal(err)
	}
	root, err := spawn.Self(RootFlag)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		root.HangUp()
		orphans.Wait(root.PID)
	})
	c := &controller{root, t, t.TempDir()}
	c.Send(control.Settings{Executable: executable, Dir: c.dir, Params: params, Environ: []string{"FROM_MPIRUN=yes"},
		Shell: []string{"sh", "-c", "export HOST=$0\n" + login + "\n" + `eval "$*"`}})
	return c
}

// await takes envelopes until one with a message of type M.
func await[M control.Message](c *controller) (control.Envelope, M) {
	c.t.Helper()
	for {
		message, err := c.Receive()
		if err != nil {
			c.t.Fatalf("waiting for %T: %v", *new(M), err)
		}
		e := message.(control.Envelope)
		if m, ok := e.Message.(M); ok {
			return e, m
		} else if lost, ok := e.Message.(control.Lost); ok {
			c.t.Fatalf("waiting for %T: %+v", *new(M), lost)
		}
	}
}

func (c *controller) startProxy(parent, host int) {
	c.Send(control.Envelope{Host: parent, Agent: control.Proxy, Message: control.StartProxy{Host: host, Name: fmt.Sprint("node", host)}})
}

// chain starts hosts 0 and 1, the second below the first, and a script on the second. It returns the
// proxies' processes, and the script's first line.
func (c *controller) chain(script string) (proxies []int, line string) {
	for host, parent := range []int{control.Root, 0} {
		c.startProxy(parent, host)
		e, ready := await[control.Ready](c)
		if e.Host != host || ready.Machine == nil || ready.Note != "" {
			c.t.Fatalf("host %d: got %+v", host, e)
		}
		proxies = append(proxies, ready.PID)
	}
	c.Send(control.Envelope{Host: 1, Agent: 2, Message: control.Launch{Size: 1, Ranks: []control.Rank{{ReadsInput: true}},
		Programs: []control.Program{{Argv: []string{"sh", "-c", script}}}}})
	for !strings.HasSuffix(line, "\n") {
		e, data := await[control.Data](c)
		if line += string(data.Bytes); e.Host != 1 || e.Agent != 2 {
			c.t.Fatalf("got %+v", e)
		}
	}
	return proxies, line
}

// The script for a rank that prints its own process and its agent's, and runs until it is ended.
const endless = `echo $$ $PPID; exec tail -f /dev/null`

func (c *controller) chainEndless() (proxies []int, rank, agent int) {
	proxies, line := c.chain(endless)
	if _, err := fmt.Sscan(line, &rank, &agent); err != nil {
		c.t.Fatal(err)
	}
	return proxies, rank, agent
}

func TestARankTwoLoginsAwayRunsAsMpirunWould(t *testing.T) {
	c := start(t, `echo "Welcome to $HOST"; printf 'no newline'`)
	if _, line := c.chain(`echo $HOST $FROM_MPIRUN $(pwd); read status; exit $status`); line != "node1 yes "+c.dir+"\n" {
		t.Errorf("the rank says %q", line)
	}
	// Only now may it exit: the news of an exit can overtake a rank's output.
	c.Send(control.Envelope{Host: 1, Agent: 2, Message: control.Data{Port: control.Port{Stream: control.Stdin}, Bytes: []byte("5\n")}})
	if _, exited := await[control.Exited](c); exited.Status.ExitStatus() != 5 {
		t.Errorf("got %+v", exited)
	}
	await[control.Finished](c)
	if _, ended := await[control.Ended](c); ended.Status != 0 {
		t.Errorf("got %+v", ended)
	}
}

func TestALoginThatFailsIsExplained(t *testing.T) {
	for login, want := range map[string]string{
		`echo "Permission denied" >&2; exit 255`: "sh ended with exit status 255\n  Permission denied",
		`exit 127`:                               "install Highball there",
		// As 0.2.0 announces itself.
		`echo highball deputy, version 0.2.0/0; exec cat`: `its Highball is version "0.2.0/0"`,
	} {
		c := start(t, login)
		c.startProxy(control.Root, 4)
		if _, lost := await[control.Lost](c); lost.Host != 4 || !strings.Contains(lost.Reason, want) {
			t.Errorf("%s: got %+v, want %q", login, lost, want)
		}
	}
}

func TestTheControllersEndEndsTheTree(t *testing.T) {
	c := start(t, "")
	proxies, rank, agent := c.chainEndless()
	awaitDeath := testenv.WatchProcesses(t, append(proxies, rank, agent)...)
	c.HangUp()
	awaitDeath()
}

func TestAnAgentsDeathIsReported(t *testing.T) {
	c := start(t, "")
	_, rank, agent := c.chainEndless()
	awaitDeath := testenv.WatchProcesses(t, rank)
	_ = unix.Kill(agent, unix.SIGKILL)
	if e, ended := await[control.Ended](c); e.Host != 1 || e.Agent != 2 || ended.Status.Signal() != unix.SIGKILL {
		t.Errorf("got %+v", e)
	}
	awaitDeath()
}

func TestMpirunsEnvironmentLiesOverTheLogins(t *testing.T) {
	got := mergeEnviron(
		strings.Fields("HOME=/there PATH=/bin:/login EDITOR=vi SLURM_PROCID=0 SLURMD_NODENAME=b ONLY_THERE=1"),
		control.Settings{Prefix: "/opt", Environ: strings.Fields("HOME=/here PATH=/mine:/bin EDITOR=ed SLURM_JOB_ID=7 SLURMD_NODENAME=a SSH_TTY=x")})
	want := map[string]string{"HOME": "/there", "PATH": "/opt/bin:/mine:/bin:/login", "LD_LIBRARY_PATH": "/opt/lib",
		"EDITOR": "ed", "SLURM_JOB_ID": "7", "SLURMD_NODENAME": "b", "ONLY_THERE": "1"}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
