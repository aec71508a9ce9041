package query

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/wire"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/threads"
)

const greetingPatience = 2 * time.Second

var errEnded = errors.New("it has ended")

// List returns this user's jobs on this host, in the order of their ids.
func List() ([]*Job, error) {
	table, err := descriptor.ReadFile("/proc/thread-self/net/unix")
	if err != nil {
		return nil, err
	}
	var jobs []*Job
	seen, prefix := map[string]bool{}, socketPrefix()
	for line := range strings.Lines(string(table)) {
		name := strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:])
		rest, ours := strings.CutPrefix(name, prefix)
		number, _, _ := strings.Cut(rest, "/")
		if id, err := strconv.Atoi(number); ours && err == nil && !seen[name] {
			seen[name], jobs = true, append(jobs, &Job{ID: id, socket: name})
		}
	}
	var connections sync.WaitGroup
	for _, j := range jobs {
		connections.Go(func() { j.Trouble = j.connect("", nil) })
	}
	connections.Wait()
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(jobs, func(j *Job) bool { return j.Trouble == errEnded }), nil
}

// Ask returns an overview of a job that List found.
func (j *Job) Ask(request Request) (*diagnose.Finding, error) {
	f, err := new(diagnose.Finding), j.Trouble
	if err == nil {
		err = j.connect(request, f)
	}
	if err != nil {
		return nil, fmt.Errorf("can't ask job %d: %w", j.ID, err)
	}
	return f, nil
}

// connect reads the job's description and, unless overview is nil, its answer to the request.
func (j *Job) connect(request Request, overview *diagnose.Finding) error {
	conn, pid, err := ownsocket.Dial(j.socket)
	if errors.Is(err, unix.ECONNREFUSED) || errors.Is(err, ownsocket.ErrStranger) {
		return errEnded
	} else if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if threads.IsStopped(pid) {
		return fmt.Errorf("its process %d is stopped", pid)
	}
	decoder := json.NewDecoder(conn)
	_ = conn.SetDeadline(time.Now().Add(greetingPatience))
	if err = decoder.Decode(j); err == nil && overview != nil {
		_ = conn.SetDeadline(time.Now().Add(surveyPatience))
		if err = wire.WriteLine(conn, []byte(request)); err == nil {
			err = decoder.Decode(overview)
		}
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("its process %d does not answer", pid)
	case errors.As(err, new(*json.UnmarshalTypeError)):
		return errors.New("it runs another version of Highball")
	}
	return errEnded
}
