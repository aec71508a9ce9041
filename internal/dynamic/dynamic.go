// Package dynamic lets a job meet others: it spawns them, connects to them, and notices their end.
//
// Two roots find each other at a port (package port) or on the program's own socket. Package comm
// then has their groups exchange cards. From then on a process of another job is a peer like any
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

// A Manager is one process's dealings with other jobs.
type Manager struct {
	Config
	directory
	names names.Registry

	// The engine's lock guards these.
	card     comm.Card      // zero until the first meeting
	network  *tcp.Transport // nil until a meeting needs it
	lifeline *lifeline
	watches  map[comm.Job]*watch
	leaving  bool

	watching sync.WaitGroup // the goroutines that may take that lock

	mu       sync.Mutex
	ports    map[string]*port.Port
	children []*child
}

// New returns a process's manager.
func New(config Config) *Manager {
	m := &Manager{Config: config, names: names.Registry{Family: config.Job.Name}}
	m.Process.SetOutside(config.Job.Name, (*outside)(m))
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

// outside is the manager as package comm sees it.
type outside Manager

func (o *outside) Card(network bool) (card comm.Card, err error) {
	m := (*Manager)(o)
	m.Engine.Lock()
	defer m.Engine.Unlock()
	if m.card.Badge == 0 {
		err = m.openSharedMemory()
	}
	if err == nil && network && m.network == nil {
		err = m.openNetwork()
	}
	if err != nil {
		err = fmt.Errorf("rank %d on %s can't be reached by another job: %w", m.Job.Rank, hostName(), err)
	}
	return m.card, err
}

func (m *Manager) openSharedMemory() (err error) {
	card := comm.Card{
		Job: m.Job.Name, Size: m.Job.Size, Rank: m.Job.Rank, Badge: random.Uint64() | 1,
		Title: programName() + " on " + hostName(), Site: stack() + "/" + strconv.Itoa(os.Geteuid()),
	}
	if !m.Params.AllowSM {
		card.Site = bootstrap.NewName()
	}
	m.badge, m.site = card.Badge, card.Site
	if m.lifeline, err = newLifeline(card.Badge); err != nil {
		return err
	}
	if err := m.Transport.AcceptRemote(card.Badge, &m.directory); err != nil {
		m.lifeline.close()
		m.lifeline = nil
		return err
	}
	m.card, m.watches = card, map[comm.Job]*watch{}
	return nil
}

func (m *Manager) openNetwork() (err error) {
	if !m.Params.AllowsGuests() {
		return errors.New("they share no memory, and btl leaves out tcp")
	}
	m.network, err = tcp.New(tcp.Config{
		Config: netmod.Config{Self: m.Job.Rank, PathTimeout: m.Params.PathTimeout, Card: m.networkOf, Notice: m.Job.Notice, Fail: m.Fail},
		Host:   hostName(), Allows: m.Params.AllowsInterface, FirstPort: m.Params.FirstPort, LastPort: m.Params.LastPort,
		Remote: guestList{&m.directory, m},
	})
	if err != nil {
		return err
	}
	m.card.Network, m.card.Secret = m.network.Card(), rand.Text()
	m.Transport.Add(mixed.Row{Network: m.network, Remote: true}, []byte(m.card.Secret))
	return nil
}

func (o *outside) Learn(job comm.Job, process int, card comm.Card) { o.add(process, entry{card, job}) }

func (o *outside) Describe(job comm.Job, process int) string {
	text := fmt.Sprintf("rank %d of another job", process-job.First)
	if entry, ok := o.find(process); ok {
		text += " (" + entry.Title + ")"
	}
	return text
}

func (o *outside) HandOver() {
	if o.network != nil {
		o.network.Leave()
	}
	o.Engine.WaitUntil(func() bool { return o.Transport.RemoteRingsMapped() && (o.network == nil || o.network.Left()) })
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
	for _, t := range m.watches {
		t.stop()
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
