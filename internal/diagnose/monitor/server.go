// Package monitor has the monitor server, which gives a job's diagnose.Monitor a goroutine and a clock,
// in mpirun or else in rank 0, and the client by which each rank talks to it.
package monitor

import (
	"encoding/json"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
)

const (
	backlog       = 16 // snapshots of one rank, beyond which the oldest are dropped
	flushPatience = 500 * time.Millisecond
)

// Config connects a server to its job. Its functions are called on the server's goroutine, and by Relieve.
type Config struct {
	Size             int
	StallReportAfter time.Duration

	// Send passes an order on, without waiting for the rank. It returns false if no answer can come.
	Send func(rank int, order []byte) bool

	// Report is given the text of each finding. After one that is fatal it must end the job.
	Report func(text string, fatal bool)
}

// A Server runs a monitor. Its methods may be called from any goroutine.
type Server struct {
	config  Config
	wake    chan struct{}
	surveys chan survey
	rose    chan struct{}
	closed  chan struct{}

	mu    sync.Mutex
	inbox map[int][][]byte // by rank

	dependence        atomic.Int32
	relievedForOthers atomic.Bool
	noted             sync.Once // that another job relies on buffering

	monitor *diagnose.Monitor
	ending  *ending
}

type survey struct {
	detail bool
	result chan *diagnose.Finding
}

// An ending is a fatal finding that waits for the stuck ranks to write out their output.
type ending struct {
	text     string
	awaited  map[int]bool
	deadline time.Duration
}

// Start returns a server, which does nothing until it is given something.
func Start(config Config) *Server {
	s := &Server{
		config: config, inbox: map[int][][]byte{},
		wake: make(chan struct{}, 1), surveys: make(chan survey), rose: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	s.monitor = diagnose.NewMonitor(diagnose.Config{
		Size: config.Size, StallReportAfter: config.StallReportAfter, Found: s.found,
		Ask: func(rank int, q diagnose.Question) { s.order(rank, wire.Order{Question: q}) },
	})
	go s.run()
	return s
}

// Take is given a rank's snapshot, as it came. It does not block.
func (s *Server) Take(rank int, message []byte) {
	s.mu.Lock()
	held := append(s.inbox[rank], message)
	s.inbox[rank] = held[max(0, len(held)-backlog):]
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Exited says that a rank's process has ended.
func (s *Server) Exited(rank int) { s.Take(rank, wire.Encode(diagnose.ExitedSnapshot(rank))) }

// Survey asks every rank what it is doing. It returns nil if the server is closed first.
func (s *Server) Survey(detail bool) *diagnose.Finding {
	result := make(chan *diagnose.Finding, 1)
	select {
	case s.surveys <- survey{detail, result}:
	case <-s.closed:
		return nil
	}
	select {
	case f := <-result:
		maps.DeleteFunc(f.Snapshots, func(_ int, s *diagnose.Snapshot) bool { return s.PID == 0 }) // the placeholders from order
		return f
	case <-s.closed:
		return nil
	}
}

// Close stops the server. It may be called once.
func (s *Server) Close() { close(s.closed) }

func (s *Server) run() {
	start := time.Now()
	for alarm := (<-chan time.Time)(nil); ; {
		select {
		case <-s.closed:
			return
		case asked := <-s.surveys:
			s.monitor.Survey(time.Since(start), asked.detail, func(f *diagnose.Finding) { asked.result <- f })
		case <-s.wake:
		case <-alarm:
		}
		now := time.Since(start)
		s.takeIn(now)
		s.noteDependence()
		alarm = nil
		if next := s.tick(now); next != diagnose.Never {
			alarm = time.After(next - time.Since(start))
		}
	}
}

func (s *Server) takeIn(now time.Duration) {
	s.mu.Lock()
	inbox := s.inbox
	s.inbox = map[int][][]byte{}
	s.mu.Unlock()
	for rank, messages := range inbox {
		for _, message := range messages {
			snapshot := new(diagnose.Snapshot)
			if json.Unmarshal(message, snapshot) != nil {
				continue
			}
			snapshot.Rank = rank
			if s.monitor.Take(now, snapshot); snapshot.Round == wire.LastRound && s.ending != nil {
				delete(s.ending.awaited, rank)
			}
		}
	}
}

func (s *Server) tick(now time.Duration) (next time.Duration) {
	next = s.monitor.Tick(now)
	e := s.ending
	if e == nil {
		return next
	}
	if e.deadline = min(e.deadline, now+flushPatience); len(e.awaited) > 0 && now < e.deadline {
		return min(next, e.deadline)
	}
	s.ending = nil
	s.config.Report(e.text, true)
	return next
}

// order sends o to a rank. For one that is out of reach it takes in an empty snapshot, so that no round waits for it.
func (s *Server) order(rank int, o wire.Order) {
	if !s.config.Send(rank, wire.Encode(o)) {
		s.Take(rank, wire.Encode(diagnose.Snapshot{Round: o.Round}))
	}
}

func (s *Server) found(f *diagnose.Finding) {
	if receiver := f.Overdrawn(); receiver != nil && s.relievedForOthers.Load() {
		s.noteOthersBuffering(receiver)
		return
	}
	text := f.Text(f.Kind == diagnose.Undelivered)
	if !f.Fatal() {
		s.config.Report(text, false)
		return
	}
	s.ending = &ending{text: text, awaited: map[int]bool{}, deadline: diagnose.Never}
	for _, rank := range f.Stuck {
		s.ending.awaited[rank] = true
		s.order(rank, wire.Order{Question: diagnose.Question{Round: wire.LastRound}, Flush: true})
	}
}
