// Package names publishes the names of ports, with no server and no file.
//
// A name is an abstract Unix socket that admits only its own user. It is held by mpirun, or by the
// rank where there is none, and goes when that does. The mpiruns of a family of jobs are all on one
// host, so their ranks share names wherever they run. A lookup tries the family first, and then the
// user's other jobs on that host, which the kernel's list of sockets gives.
package names

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/dynamic/service"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// patience is for a holder that is stopped.
const patience = 5 * time.Second

// A Registry holds the names that one process has published. Any goroutine may use it.
type Registry struct {
	Family string
	held   sync.Map // of net.Listener
}

// A question is put to the holder of a name, who answers with the port or not at all.
type question struct {
	Family   string
	Withdraw bool
	Port     []byte // to withdraw
}

func prefix(name []byte) string {
	sum := sha256.Sum256(name)
	return fmt.Sprintf("@highball/name/%d/%x/", os.Geteuid(), sum[:16])
}

func (r *Registry) address(name []byte) string { return prefix(name) + r.Family }

// Serve does what a request says.
func (r *Registry) Serve(n service.Name) (reply service.Reply) {
	var err error
	switch n.Verb {
	case service.Publish:
		err = r.publish(n)
	case service.Unpublish:
		if _, found := ask(r.address(n.Service), question{r.Family, true, n.Port}); !found {
			err = mpierr.New(mpierr.Service, "this job has not published that port as %.100q", n.Service)
		}
	default:
		reply.Port, err = r.lookUp(n)
	}
	if err != nil {
		return service.Failed(err)
	}
	return reply
}

func (r *Registry) publish(n service.Name) error {
	l, err := descriptor.Listen("unix", r.address(n.Service))
	if errors.Is(err, unix.EADDRINUSE) {
		return mpierr.New(mpierr.Service, "%.100q is published already; unpublish it first", n.Service)
	} else if err != nil {
		return mpierr.New(mpierr.Service, "can't publish %.100q: %w", n.Service, err)
	}
	r.held.Store(l, nil)
	go ownsocket.Accept(l, func(conn net.Conn) { go r.answer(conn, l, n) })
	return nil
}

func (r *Registry) answer(conn net.Conn, l net.Listener, n service.Name) {
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(patience))
	var q question
	if json.NewDecoder(conn).Decode(&q) != nil || n.Private && q.Family != r.Family {
		return
	}
	if q.Withdraw {
		if !bytes.Equal(q.Port, n.Port) || l.Close() != nil {
			return
		}
		r.held.Delete(l)
	}
	_ = json.NewEncoder(conn).Encode(n.Port) // the asker may have given up
}

func ask(address string, q question) (port []byte, found bool) {
	conn, _, err := ownsocket.Dial(address)
	if err != nil {
		return nil, false
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(patience))
	found = json.NewEncoder(conn).Encode(q) == nil && json.NewDecoder(conn).Decode(&port) == nil
	return port, found
}

func (r *Registry) lookUp(n service.Name) ([]byte, error) {
	own := r.address(n.Service)
	if port, found := ask(own, question{Family: r.Family}); found {
		return port, nil
	}
	var ports [][]byte
	if !n.Private {
		table, _ := descriptor.ReadFile("/proc/thread-self/net/unix") // without it, there are no others
		seen, wanted := map[string]bool{own: true}, prefix(n.Service)
		for word := range strings.FieldsSeq(string(table)) {
			if strings.HasPrefix(word, wanted) && !seen[word] {
				seen[word] = true
				if port, found := ask(word, question{Family: r.Family}); found {
					ports = append(ports, port)
				}
			}
		}
	}
	switch len(ports) {
	case 0:
		return nil, mpierr.New(mpierr.Name, "no port is published as %.100q", n.Service)
	case 1:
		return ports[0], nil
	}
	return nil, mpierr.New(mpierr.Name, "%d other jobs have published %.100q; give each service a name of its own", len(ports), n.Service)
}

// Close withdraws all names.
func (r *Registry) Close() {
	for l := range r.held.Range {
		_ = l.(net.Listener).Close()
	}
}
