// Package query is the query socket, by which a user asks their live jobs on this host what they are doing.
//
// The process that holds a job's monitor listens on an abstract Unix socket, which the kernel
// lists and which goes when the process does. It sends a client of the same user a Job, and answers a
// request with a diagnose.Finding.
package query

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// A Job is a live job.
type Job struct {
	ID      int       `json:"id"`                // the process id of mpirun, or else of rank 0
	Name    string    `json:"name"`              // by which other jobs know it
	Spawner int       `json:"spawner,omitempty"` // the process that started its mpirun, if it was spawned
	Started time.Time `json:"started"`
	Ranks   int       `json:"ranks"`
	Command []string  `json:"command"`

	// Trouble is why the job has not described itself. Only its ID is then known.
	Trouble error `json:"-"`

	socket string
}

// CommandLine quotes the words that would not read as one, or that a terminal would act on.
func (j *Job) CommandLine() string {
	words := slices.Clone(j.Command)
	for i, word := range words {
		if quoted := strconv.Quote(word); word == "" || strings.Contains(word, " ") || quoted != `"`+word+`"` {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

// A Request is what a client wants. Each is answered with an overview.
type Request string

// The requests.
const (
	Why     Request = "why"
	Brief   Request = "glance"  // no source lines, and nothing about ranks that are silent
	Relieve Request = "relieve" // make room for the messages of other jobs
)

const (
	maxClients     = 16
	surveyPatience = 15 * time.Second
)

func socketPrefix() string { return fmt.Sprintf("@highball/job/%d/", os.Geteuid()) }

// Listen serves a job that starts now, until the listener is closed. answer may be called on several
// goroutines at once, and returns nil if the job has ended.
func Listen(job Job, answer func(Request) *diagnose.Finding) (net.Listener, error) {
	job.ID, job.Started = os.Getpid(), time.Now()
	l, err := descriptor.Listen("unix", fmt.Sprintf("%s%d/%x", socketPrefix(), job.ID, rand.Uint64())) // so that nobody can take it first
	if err != nil {
		return nil, err
	}
	slots := make(chan struct{}, maxClients)
	go ownsocket.Accept(l, func(conn net.Conn) {
		slots <- struct{}{}
		go func() {
			serve(conn, job, answer)
			_ = conn.Close()
			<-slots
		}()
	})
	return l, nil
}

func serve(conn net.Conn, job Job, answer func(Request) *diagnose.Finding) {
	_ = conn.SetDeadline(time.Now().Add(surveyPatience))
	if wire.WriteLine(conn, wire.Encode(job)) != nil {
		return
	}
	if lines := wire.Lines(conn); lines.Scan() {
		if f := answer(Request(lines.Text())); f != nil {
			_ = wire.WriteLine(conn, wire.Encode(f)) // the client may have left
		}
	}
}
