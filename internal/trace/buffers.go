package trace

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Variable tells a rank where its buffer is.
const Variable = "HIGHBALL_BOOK"

// Buffers holds those of an agent's ranks, in one sparse file that has no name.
type Buffers struct {
	FD              int // for the ranks to inherit
	memory          []byte
	ranks, capacity int64
}

// NewBuffers makes buffers for some ranks of a job, each with room for so many events.
func NewBuffers(buffers, ranks, capacity int) (_ *Buffers, err error) {
	s := &Buffers{ranks: int64(ranks), capacity: int64(capacity)}
	if s.FD, err = unix.MemfdCreate("highball-trace", unix.MFD_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	size := s.offset(buffers)
	if err = unix.Ftruncate(s.FD, size); err == nil {
		s.memory, err = unix.Mmap(s.FD, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reserving %d MiB to record in: %w", size>>20, err), unix.Close(s.FD))
	}
	for i := range buffers {
		b := s.buffer(i)
		b.magic, b.ranks, b.capacity = magic, s.ranks, s.capacity
	}
	return s, nil
}

func (s *Buffers) offset(i int) int64  { return int64(i) * bufferSize(s.ranks, s.capacity) }
func (s *Buffers) buffer(i int) buffer { return bufferIn(s.memory[s.offset(i):], s.ranks, s.capacity) }

// Setting returns the entry of the environment that gives buffer i to a rank with the file at fd.
func (s *Buffers) Setting(fd, i int) string {
	return fmt.Sprintf("%s=%d,%d", Variable, fd, s.offset(i))
}

// A Log is what a buffer held in the end.
type Log struct {
	Start, End time.Duration // of the first call, and of the last or of a rank that never finalized; 0 with no call
	Inside     time.Duration // for which some thread was in a call
	Waits      map[int]time.Duration
	Sent       map[string]uint64 // bytes, by rail
	Sites      []Site
	Events     []Event
	Limit      int64 // of events
	Dropped    int64 // events beyond it
}

// A Site is a function, and a place from which it was called.
type Site struct {
	Name, Where string
	Totals
}

// Read returns the log of buffer i, whose rank ended at the given time. describe turns an offset in a
// file of code into words. A faulty program may have written over its buffer, so no count is trusted.
func (s *Buffers) Read(i int, ended time.Duration, describe func(path string, offset uint64) string) Log {
	b := s.buffer(i)
	l := Log{Start: b.first, End: b.last, Inside: b.inside, Limit: s.capacity, Dropped: b.dropped, Waits: map[int]time.Duration{}, Sent: map[string]uint64{}}
	for _, entry := range filled(b.sites[:], b.siteCount) {
		site := Site{text(entry.name[:]), text(entry.where[:]), entry.Totals}
		if entry.offset != 0 && s.capacity > 0 {
			site.Where = describe(site.Where, entry.offset)
		}
		l.Sites = append(l.Sites, site)
	}
	inside := b.insideSince != 0 && int(b.insideSite) < len(l.Sites)
	if inside || b.first != 0 && !b.finalized {
		l.End = max(ended, b.last)
	}
	if inside {
		l.Inside += l.End - b.insideSince
		l.Sites[b.insideSite].Time += l.End - max(b.insideSince, b.last)
	}
	for peer, waited := range b.waits {
		if b.waitSince != 0 && peer == int(b.waitPeer) {
			waited += l.End - b.waitSince
		}
		if waited > 0 {
			l.Waits[peer] = waited
		}
	}
	for _, rail := range filled(b.rails[:], b.railCount) {
		if rail.sent > 0 {
			l.Sent[text(rail.name[:])] += rail.sent
		}
	}
	l.Events = slices.DeleteFunc(slices.Clone(filled(b.events, b.used)), func(e Event) bool {
		return e.Kind > Receive || e.Kind == Call && int(e.Site) >= len(l.Sites)
	})
	return l
}

func filled[T any](all []T, count int64) []T { return all[:max(0, min(count, int64(len(all))))] }
