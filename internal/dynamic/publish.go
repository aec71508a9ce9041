package dynamic

import (
	"encoding/json"

	"github.com/highball-mpi/highball/internal/diagnose/wire"
	"github.com/highball-mpi/highball/internal/dynamic/service"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// maxPortName is what MPI_MAX_PORT_NAME has room for.
const maxPortName = 1023

// Publish gives a port a name by which other processes can look it up.
func (m *Manager) Publish(name, port string, info Info) error {
	if len(port) > maxPortName {
		return mpierr.New(mpierr.Port, "the port's name has %d bytes, and may have at most %d", len(port), maxPortName)
	}
	return m.askNames(service.Publish, name, port, info).Err()
}

// Unpublish undoes Publish.
func (m *Manager) Unpublish(name, port string, info Info) error {
	return m.askNames(service.Unpublish, name, port, info).Err()
}

// Lookup returns the port that is published under a name.
func (m *Manager) Lookup(name string, info Info) (port string, err error) {
	reply := m.askNames(service.Lookup, name, "", info)
	return string(reply.Port), reply.Err()
}

func (m *Manager) askNames(verb service.Verb, name, port string, info Info) (reply service.Reply) {
	n := service.Name{Verb: verb, Service: []byte(name), Port: []byte(port), Private: info["scope"] == "job"}
	if m.Job.UnderMpirun() {
		return m.askMpirun(service.Request{Name: &n})
	}
	m.await(func() { reply = m.names.Serve(n) })
	return reply
}

func (m *Manager) askMpirun(request service.Request) (reply service.Reply) {
	m.await(func() {
		answer, err := m.Job.AskMpirun(wire.Encode(request))
		if err == nil {
			err = json.Unmarshal(answer, &reply)
		}
		if err != nil {
			reply = service.Failed(err)
		}
	})
	return reply
}
