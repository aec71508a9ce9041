// Package direct carries the diagnosis in a job that has no mpirun. Rank 0 is the Hub, and holds
// the monitor. Each other rank is a Spoke, which dials it: by a Unix socket on the same host, and
// otherwise by TCP, where both prove the job's secret.
package direct

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/crossjob"
	"github.com/highball-mpi/highball/internal/diagnose/monitor"
	"github.com/highball-mpi/highball/internal/diagnose/query"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/threads"
)

// maxUnproved bounds the callers on one port that have yet to prove the secret. The oldest is closed.
const maxUnproved = 64

// Config describes a rank and its job.
type Config struct {
	Job        string
	Rank, Size int
	Host       string
	Secret     []byte

	// Deliver is given the monitor's orders for this rank. It must not block.
	Deliver func(order []byte)
}

// HubConfig adds what only rank 0 needs.
type HubConfig struct {
	Config
	Surname          string // by which other jobs know this one
	Ports            Ports  // the hub closes them
	StallReportAfter time.Duration
	Report           func(text string, fatal bool)
}

// A hello is a spoke's first message.
type hello struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	PID  int    `json:"pid"`
}

func socketName(job string) string { return "@highball/" + job + "/monitor" }

// A Hub is rank 0's end.
type Hub struct {
	config    HubConfig
	server    *monitor.Server
	ctx       context.Context
	cancel    context.CancelFunc
	opening   sync.WaitGroup
	listeners []net.Listener

	assembled time.Time // by when the ranks that started with this one have called

	mostSpokes uint64

	mu     sync.Mutex
	spokes map[int]*member
}

// A member is a spoke that has called.
type member struct {
	hello
	conn   net.Conn
	orders wire.Queue
}

// NewHub starts a monitor. The job can be asked at once; the sockets for its ranks open in the background.
func NewHub(config HubConfig) *Hub {
	h := &Hub{config: config, spokes: map[int]*member{}, mostSpokes: roomForSpokes()}
	if config.Size > 1 {
		h.assembled = time.Now().Add(callAfter + callAfter/2)
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.server = monitor.Start(monitor.Config{Size: config.Size, StallReportAfter: config.StallReportAfter, Send: h.order, Report: config.Report})
	if h.openQuerySocket(); config.Size > 1 {
		h.opening.Go(h.open)
	}
	return h
}

// Send takes rank 0's own snapshot.
func (h *Hub) Send(snapshot []byte) { h.server.Take(0, snapshot) }

// Close ends the monitor and its connections.
func (h *Hub) Close() {
	h.opening.Wait()
	h.cancel()
	h.server.Close()
	h.config.Ports.Close()
	Ports(h.listeners).Close()
}

func (h *Hub) openQuerySocket() {
	watch := &crossjob.Watch{
		Name: h.config.Surname, Server: h.server, StallReportAfter: h.config.StallReportAfter, Overview: h.survey,
		Report: func(text string) { h.config.Report(text, false) },
	}
	go watch.Run()
	h.keep(query.Listen(query.Job{Name: watch.Name, Ranks: h.config.Size, Command: os.Args}, watch.Answer))
}

func (h *Hub) open() {
	if l, err := descriptor.Listen("unix", socketName(h.config.Job)); h.keep(l, err) {
		go ownsocket.Accept(l, func(conn net.Conn) { go h.serve(conn) })
	}
	for _, l := range h.config.Ports {
		go h.admit(l)
	}
}

func (h *Hub) keep(l net.Listener, err error) bool {
	if err != nil {
		h.config.Report("highball: if this job gets stuck, it may not be able to say why: "+err.Error()+"\n", false)
		return false
	}
	h.listeners = append(h.listeners, l)
	return true
}

func (h *Hub) admit(l net.Listener) {
	var closers [maxUnproved]context.CancelFunc
	next := 0
	ownsocket.Accept(l, func(conn net.Conn) {
		if closers[next] != nil {
			closers[next]()
		}
		stay, dismiss := context.WithCancel(context.Background())
		closers[next], next = dismiss, (next+1)%maxUnproved
		spare := context.AfterFunc(stay, func() { _ = conn.Close() })
		go func() {
			defer dismiss()
			if prove(conn, h.config.Secret, asHub, asRank) == nil && spare() {
				h.serve(conn)
			}
		}()
	})
}

func (h *Hub) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(h.ctx, func() { _ = conn.Close() })()
	m, lines := &member{conn: conn}, wire.Lines(conn)
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &m.hello) != nil || !h.enrol(m) {
		return
	}
	for lines.Scan() {
		h.server.Take(m.Rank, bytes.Clone(lines.Bytes()))
	}
}

// roomForSpokes leaves half of rank 0's descriptors to the program and its data. A soft limit below
// the usual one rises as they come.
func roomForSpokes() uint64 {
	const usual = 1024
	var openFiles unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &openFiles) // it fails only for bad arguments
	return max(openFiles.Cur, min(openFiles.Max, usual)) / 2
}

func (h *Hub) enrol(m *member) bool {
	if m.Rank <= 0 || m.Rank >= h.config.Size {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if old := h.spokes[m.Rank]; old != nil {
		_ = old.conn.Close()
	} else if uint64(len(h.spokes)) >= h.mostSpokes {
		return false
	}
	h.spokes[m.Rank] = m
	return true
}

func (h *Hub) member(rank int) *member {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.spokes[rank]
}

func (h *Hub) order(rank int, order []byte) bool {
	if rank == 0 {
		h.config.Deliver(order)
		return true
	}
	m := h.member(rank)
	if m != nil {
		m.orders.Add(func() { _ = wire.WriteLine(m.conn, order) }) // the spoke will dial again
	}
	return m != nil
}

func (h *Hub) survey() *diagnose.Finding {
	time.Sleep(time.Until(h.assembled))
	f := h.server.Survey(true)
	if f == nil {
		return nil
	}
	f.Absent = map[int]diagnose.Absence{}
	for rank := range h.config.Size {
		if f.Snapshots[rank] == nil {
			f.Absent[rank] = h.member(rank).absence()
		}
	}
	return f
}

// absence also serves for a rank that has never called.
func (m *member) absence() diagnose.Absence {
	if m == nil {
		return diagnose.Absence{}
	}
	a := diagnose.Absence{Host: m.Host, PID: m.PID}
	if _, local := m.conn.(*net.UnixConn); local {
		if pid, err := ownsocket.Peer(m.conn); err == nil && threads.IsStopped(pid) {
			a.State = diagnose.Stopped
		}
	}
	return a
}
