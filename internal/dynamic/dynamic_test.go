package dynamic

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/dynamic/port"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/transport/mixed"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func refused(t *testing.T, err error, class mpierr.Class, mention string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got error %v, want an %s that mentions %q", err, class.Name(), mention)
	}
}

// loopbackOnly returns parameters under which jobs share memory or not, and open no other network.
func loopbackOnly(shareMemory bool) param.Values {
	params := param.Defaults()
	params.AllowSM, params.IncludeInterfaces, params.ExcludeInterfaces = shareMemory, "127.0.0.1/32", ""
	return params
}

type rank struct {
	*Manager
	release func() // does what the end of its process would
}

// startJob returns the ranks of a job inside this process, each put together as package rank does it.
func startJob(t *testing.T, size int, params param.Values) (ranks []*rank) {
	name, local := bootstrap.NewName(), []int{0, 1, 2}[:size]
	for id := range size {
		job, fail := bootstrap.Alone(), func(err error) { t.Error(err) }
		job.Name, job.Rank, job.Size = name, id, size
		links := mixed.New(must(shm.New(shm.Config{Job: name, Self: id, Local: local, PoolSize: 1 << 20, Oversubscribed: true, Fail: fail})), size)
		e := p2p.New(links, p2p.Config{Self: id, Size: size, UnexpectedLimit: 1 << 20, EagerLimit: 1 << 10})
		m := New(Config{Job: job, Params: params, Process: comm.NewProcess(e, size, coll.Machine{}), Engine: e, Transport: links, Fail: fail})
		var async sync.WaitGroup
		async.Go(e.ProgressAsync)
		release := sync.OnceFunc(func() {
			m.Withdraw()
			e.Lock()
			e.StopAsync()
			e.Unlock()
			links.Stop()
			async.Wait()
			e.Detach()
			check(links.Close())
		})
		t.Cleanup(release)
		ranks = append(ranks, &rank{m, release})
	}
	return ranks
}

// runAndFinalize runs body on all ranks at once.
func runAndFinalize(ranks []*rank, body func(m *rank)) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, m := range ranks {
		running.Go(func() {
			body(m)
			check(m.Process.Finalize())
			m.Engine.Lock()
			m.Transport.Leave()
			m.Engine.WaitUntil(m.Transport.Left)
			m.Engine.Unlock()
			m.Leave()
			m.release()
		})
	}
}

func openPort(m *rank) PortArguments {
	name := must(m.OpenPort(Info{"scope": "host"}))
	return func() (string, Info, error) { return name, nil, nil }
}

// expectSenders has c's Senders say who they are, and checks that against their ids here as well.
func expectSenders(t *testing.T, m *rank, c *comm.Comm, want []*rank) {
	got := make([]uint64, c.Senders().Size())
	check(c.Collective(&coll.Call{Kind: coll.Allgather, Send: datatype.BytesOf([]uint64{m.globalID}), Receive: datatype.BytesOf(got[:1])}))
	if !slices.EqualFunc(got, want, func(id uint64, other *rank) bool { return id == other.globalID }) {
		t.Errorf("the senders are %x", got)
	}
	for i, other := range want {
		if job, rank := m.Locate(c.Senders().Process(i)); job != other.Job.Name || rank != other.Job.Rank {
			t.Errorf("sender %d is taken for rank %d of job %s", i, rank, job)
		}
	}
}

func eachWay(t *testing.T, test func(t *testing.T, params param.Values)) {
	for _, shareMemory := range []bool{true, false} {
		t.Run(fmt.Sprint("shareMemory=", shareMemory), func(t *testing.T) { test(t, loopbackOnly(shareMemory)) })
	}
}

// Jobs a and c never meet at a port: they are introduced by MPI_Intercomm_create, through b.
func TestThreeJobsConnect(t *testing.T) {
	eachWay(t, func(t *testing.T, params param.Values) {
		a, b, c := startJob(t, 3, params), startJob(t, 2, params), startJob(t, 1, params)
		portOfA, portOfC := openPort(a[2]), openPort(c[0])
		runAndFinalize(slices.Concat(a, b, c), func(m *rank) {
			var local, peer *comm.Comm
			world, others := m.Process.World(), c
			switch {
			case slices.Contains(a, m):
				inter := must(m.Accept(world, 2, portOfA))
				expectSenders(t, m, inter, b)
				local = must(inter.Merge(true))
			case slices.Contains(b, m):
				inter := must(m.Connect(world, 1, portOfA))
				expectSenders(t, m, inter, a)
				local, peer = must(inter.Merge(false)), must(m.Connect(world, 0, portOfC))
			default:
				local, peer, others = world, must(m.Accept(world, 0, portOfC)), slices.Concat(b, a)
			}
			all := must(local.CreateIntercomm(0, peer, 0, 7))
			expectSenders(t, m, all, others)
			check(all.Disconnect())
			if networked := m.network != nil; networked == params.AllowSM {
				t.Errorf("a network is open: %t", networked)
			}
		})
	})
}

func TestTheEndOfAJobIsNoticed(t *testing.T) {
	eachWay(t, func(t *testing.T, params param.Values) {
		server, client := startJob(t, 1, params)[0], startJob(t, 1, params)[0]
		at := openPort(server)
		runAndFinalize([]*rank{server, client}, func(m *rank) {
			word := []int{42}
			if m == client {
				check(must(m.Connect(m.Process.World(), 0, at)).Send(datatype.BytesOf(word), 0, 0, comm.Standard))
				return
			}
			inter := must(m.Accept(m.Process.World(), 0, at))
			_, err := inter.Recv(datatype.BytesOf(word), 0, 1)
			refused(t, err, mpierr.ProcAborted, "job that has ended")
			clear(word)
			if must(inter.Recv(datatype.BytesOf(word), 0, 0)); word[0] != 42 || inter.Failed().Size() != 1 {
				t.Errorf("its last message is %d, and %d processes have failed", word[0], inter.Failed().Size())
			}
		})
	})
}

func TestARootsFailureIsItsWholeGroups(t *testing.T) {
	runAndFinalize(startJob(t, 3, loopbackOnly(true)), func(m *rank) {
		_, err := m.Connect(m.Process.World(), 1, func() (string, Info, error) { return "nonsense", nil, nil })
		refused(t, err, mpierr.Port, "not the name of a port")
	})
}

// joinPeer has m join a peer that the test plays on a socket, and returns the error.
func joinPeer(m *rank, play func(socket *os.File)) error {
	ends := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	var peer sync.WaitGroup
	peer.Go(func() {
		socket := os.NewFile(uintptr(ends[1]), "peer")
		play(socket)
		check(socket.Close())
	})
	_, err := m.Join(ends[0])
	peer.Wait()
	check(unix.Close(ends[0]))
	return err
}

func TestAPeerThatFails(t *testing.T) {
	m := startJob(t, 1, loopbackOnly(true))[0]
	refused(t, joinPeer(m, func(*os.File) {}), mpierr.Other, "lost the other side")
	refused(t, joinPeer(m, func(socket *os.File) {
		must(socket.WriteString("highbal1\x00\x00\x00\x00"))
		must(socket.Read(make([]byte, 1024)))
	}), mpierr.Other, "not from this version")
	refused(t, joinPeer(m, func(socket *os.File) {
		check(port.Swap(socket, message{Class: mpierr.NoMem, Failure: "no room"}, new(message)))
	}), mpierr.NoMem, "in the other group: no room")
	if m.Met() {
		t.Error("a job has been numbered")
	}
}

func TestTheNetworkOpensOnlyForAPeerAtAnotherSite(t *testing.T) {
	m := startJob(t, 1, loopbackOnly(true))[0]
	var rounds [2]message
	refused(t, joinPeer(m, func(socket *os.File) {
		check(port.Swap(socket, message{Cards: []card{{Job: "other", Size: 1, Site: "elsewhere"}}}, &rounds[0]))
		check(port.Swap(socket, message{Class: mpierr.Other, Failure: "no network"}, &rounds[1]))
	}), mpierr.Other, "no network")
	if first, second := rounds[0].Cards[0], rounds[1].Cards[0]; first.Network+first.Secret != "" || second.Network == "" || second.Secret == "" {
		t.Errorf("the cards are %+v and %+v", first, second)
	}
}

func TestPublishedNames(t *testing.T) {
	owner, other := startJob(t, 1, loopbackOnly(true))[0], startJob(t, 1, loopbackOnly(true))[0]
	public, private := bootstrap.NewName(), bootstrap.NewName()
	check(owner.Publish(public, "one", nil))
	check(owner.Publish(private, "two", Info{"scope": "job"}))
	if one, two := must(other.Lookup(public, nil)), must(owner.Lookup(private, nil)); one != "one" || two != "two" {
		t.Errorf("the ports are %q and %q", one, two)
	}
	refused(t, owner.Publish(public, "three", nil), mpierr.Service, "published already")
	refused(t, other.Unpublish(public, "one", nil), mpierr.Service, "has not published")
	check(owner.Unpublish(public, "one", nil))
	for _, name := range []string{public, private} {
		_, err := other.Lookup(name, nil)
		refused(t, err, mpierr.Name, "no port is published")
	}
}
