// Package dynamic lets a job meet others: it spawns them, connects to them, and notices their end.
//
// Two roots find each other at a port (package port) or on the program's own socket. Their groups
// then exchange cards (negotiate.go). From then on a remote process is a peer like any
// other: it is reached through shared memory if it has the same site, and else over TCP rails.
//
// Links last until one of the jobs ends, whatever becomes of communicators. So nothing is ever
// connected twice, and to disconnect only settles whether the end of one job is fatal to the other.
//
// Nothing here is opened until the program first meets another group.
package dynamic

import (
	"crypto/rand"
	"errors"
	"fmt"
	random "math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/dynamic/names"
	"github.com/highball-mpi/highball/internal/dynamic/port"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/transport/mixed"
	"github.com/highball-mpi/highball/internal/transport/netmod"
	"github.com/highball-mpi/highball/internal/transport/tcp"
)

// Config has the parts of a rank.
type Config struct {
	Job       *bootstrap.Job
	Params    param.Values
	Process   *comm.Process
	Engine    *p2p.Engine
	Transport *mixed.Transport
	Fail      func(error) // ends the job

	// Flush, if not nil, writes out the program's buffered output before the job is ended.
	Flush func()
}

// A Manager connects one process to other jobs.
type Manager struct {
	Config
	*directory
	names names.Registry

	// The engine's lock guards these.
	card     card           // zero until the first negotiation
	network  *tcp.Transport // nil until a negotiation needs it
	lifeline *lifeline
	watches  map[job]*watch
	leaving  bool

	watching sync.WaitGroup // the goroutines that may take that lock

	mu       sync.Mutex
	ports    map[string]*port.Port
	children []*child
}

// New returns a process's manager.
func New(config Config) *Manager {
	m := &Manager{Config: config, directory: newDirectory(job{config.Job.Name, 0, config.Job.Size}), names: names.Registry{Family: config.Job.Name}}
	m.Process.SetRemoteJobs(m)
	return m
}

func hostName() string {
	name, _ := os.Hostname() // only for messages
	return name
}

func programName() string {
	name, _ := os.ReadFile("/proc/self/comm") // only for messages
	return strings.TrimSpace(string(name))
}

func stack() string { return tcp.StackID(hostName()) }

// await runs work that blocks outside the engine, which goes on making progress.
func (m *Manager) await(work func()) {
	done := false
	go func() {
		work()
		m.Engine.Lock()
		done = true
		m.Engine.Interrupt()
		m.Engine.Unlock()
	}()
	m.Engine.Lock()
	m.Engine.WaitUntil(func() bool { return done })
	m.Engine.Unlock()
}

// ownCard makes the process reachable from its own site and, with network, from others.
func (m *Manager) ownCard(network bool) (own message) {
	var err error
	m.Engine.Lock()
	defer m.Engine.Unlock()
	if m.card.GlobalID == 0 {
		err = m.openSharedMemory()
	}
	if err == nil && network && m.network == nil {
		err = m.openNetwork()
	}
	if err != nil {
		own.fail(fmt.Errorf("rank %d on %s can't be reached by another job: %w", m.Job.Rank, hostName(), err))
	}
	own.Cards = []card{m.card}
	return own
}

func (m *Manager) openSharedMemory() (err error) {
	own := card{
		Job: m.Job.Name, Size: m.Job.Size, Rank: m.Job.Rank, GlobalID: random.Uint64() | 1,
		Title: programName() + " on " + hostName(), Site: stack() + "/" + strconv.Itoa(os.Geteuid()),
	}
	if !m.Params.AllowSM {
		own.Site = bootstrap.NewName()
	}
	m.globalID, m.site = own.GlobalID, own.Site
	if m.lifeline, err = newLifeline(own.GlobalID); err != nil {
		return err
	}
	if err := m.Transport.AcceptRemote(own.GlobalID, m.directory); err != nil {
		m.lifeline.close()
		m.lifeline = nil
		return err
	}
	m.card, m.watches = own, map[job]*watch{}
	return nil
}

func (m *Manager) openNetwork() (err error) {
	if !m.Params.AllowsRemoteTCP() {
		return errors.New("they share no memory, and btl leaves out tcp")
	}
	m.network, err = tcp.New(tcp.Config{
		Config: netmod.Config{Self: m.Job.Rank, PathTimeout: m.Params.PathTimeout, Card: m.networkOf, Notice: m.Job.Notice, Fail: m.Fail},
		Host:   hostName(), Allows: m.Params.AllowsInterface, FirstPort: m.Params.FirstPort, LastPort: m.Params.LastPort,
		Remote: remoteProcesses{m},
	})
	if err != nil {
		return err
	}
	m.card.Network, m.card.Secret = m.network.Card(), rand.Text()
	m.Transport.Add(mixed.Row{Network: m.network, Remote: true}, []byte(m.card.Secret))
	return nil
}

// HandOver waits until remote processes have all that was sent to them. The engine's lock is held.
func (m *Manager) HandOver() {
	if m.network != nil {
		m.network.Leave()
	}
	m.Engine.WaitUntil(func() bool { return m.Transport.RemoteRingsMapped() && (m.network == nil || m.network.Left()) })
}

// Leave tells other jobs that this one has finalized.
func (m *Manager) Leave() {
	if m.lifeline != nil {
		m.lifeline.markFinalized()
	}
}

// Withdraw stops watching other jobs, and closes ports and names. The engine must still be attached.
func (m *Manager) Withdraw() {
	m.Engine.Lock()
	m.leaving = true
	m.Engine.Unlock()
	for _, w := range m.watches {
		w.stop()
	}
	m.watching.Wait()
	if m.lifeline != nil {
		m.lifeline.close()
	}
	m.names.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.ports {
		p.Close()
	}
	m.ports = nil
}
