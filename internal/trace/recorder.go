package trace

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap"
)

// A Recorder writes a rank's buffer. Any goroutine may call it.
type Recorder struct {
	mu sync.Mutex
	buffer
	origin     time.Time // when Now was atOrigin; Go reads its own clock with no system call
	atOrigin   time.Duration
	latest     time.Duration
	siteNumber map[siteKey]uint16
	roles      [maxSites]role
	polled     time.Duration // in polls since the last message or other call
	shared     *uint64

	open   map[int]openCall // by thread
	tracks Tracks
	owners []int // the thread of each track, or 0 if it is free
}

// Tracks says how calls are sorted into tracks.
type Tracks uint8

// The ways.
const (
	ByThread  Tracks = iota
	ByOverlap        // a call takes the first free track, since goroutines change threads
)

type openCall struct {
	start time.Duration
	event *Event // nil if there was no room
	track int32
	site  uint16
}

// Details are a call's arguments, or None.
type Details struct{ Peer, Tag, Bytes int }

// Plain is for a call that has none.
func Plain() Details { return Details{None, None, None} }

const (
	// maxOpen bounds the threads that recording ties down. Go ends a process that has 10,000.
	maxOpen = 1000
	// pollGap is the longest pause between polls that share an event.
	pollGap = 20 * time.Microsecond
)

// Open returns the recorder for the buffer that environ names, or nil if it names none.
func Open(environ []string, tracks Tracks) (*Recorder, error) {
	i := slices.IndexFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, Variable+"=") })
	if i < 0 {
		return nil, nil
	}
	var fd int
	var offset int64
	if _, err := fmt.Sscanf(environ[i], Variable+"=%d,%d", &fd, &offset); err != nil {
		return nil, fmt.Errorf("%s: %w", environ[i], err)
	}
	head, ok := readHeader(fd, offset)
	if !ok {
		if fd, ok = bootstrap.RecoverTraceFD(environ); ok {
			defer func() { _ = unix.Close(fd) }()
			head, ok = readHeader(fd, offset)
		}
	}
	if !ok {
		return nil, errors.New("its descriptor for recording was closed, or is from another version of mpirun")
	}
	memory, err := unix.Mmap(fd, offset, int(bufferSize(head[1], head[2])), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping the memory to record in: %w", err)
	}
	unix.CloseOnExec(fd) // the rank's children are not ranks
	r := &Recorder{buffer: bufferIn(memory, head[1], head[2]), tracks: tracks, open: map[int]openCall{}, siteNumber: map[siteKey]uint16{}}
	for range 3 { // the tightest pair of readings, should the thread lose its CPU between two
		at := Now()
		if now := time.Now(); r.origin.IsZero() || at > r.atOrigin+now.Sub(r.origin) {
			r.origin, r.atOrigin = now, at
		}
	}
	r.insideSince, r.waitSince, r.finalized = 0, 0, false // a script may run several programs as one rank
	r.shared = r.Rail(SharedMemory)
	r.Site("other calls", "", 0)
	return r, nil
}

// readHeader returns the first fields of a buffer's header, if there is one at offset.
func readHeader(fd int, offset int64) (head [3]int64, ok bool) {
	_, err := unix.Pread(fd, unsafe.Slice((*byte)(unsafe.Pointer(&head)), unsafe.Sizeof(head)), offset)
	return head, err == nil && head[0] == magic
}

// now leaves a gap between any two readings, so that events nest strictly.
func (r *Recorder) now() time.Duration {
	r.latest = max(r.latest+2, r.atOrigin+time.Since(r.origin))
	return r.latest
}

// A Span is a call in progress. The zero Span is one that is not recorded.
type Span struct {
	r      *Recorder
	thread int
}

// IsOpen is false for the zero Span.
func (s Span) IsOpen() bool { return s.r != nil }

// Begin starts a call, which keeps its thread until End. A call inside another is part of that one.
func (r *Recorder) Begin(site uint16, d Details) Span {
	runtime.LockOSThread()
	thread := unix.Gettid()
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, nested := r.open[thread]; nested || len(r.open) == maxOpen {
		if !nested {
			r.dropped++
		}
		runtime.UnlockOSThread()
		return Span{}
	}
	call := openCall{start: r.now(), track: r.takeTrack(thread), site: site}
	if call.event = r.lastPoll(call); call.event != nil {
		call.event.Repeats++
		call.event.End = 0
	} else {
		call.event = r.add(Event{Kind: Call, Start: call.start, Site: site, Track: call.track, Peer: int32(d.Peer), Tag: int32(d.Tag), Bytes: int64(d.Bytes)})
	}
	if r.first == 0 {
		r.first = call.start
	}
	if len(r.open) == 0 {
		r.insideSite, r.insideSince = site, call.start
	}
	r.sites[site].Calls++
	r.sites[site].Bytes += int64(max(d.Bytes, 0))
	r.open[thread] = call
	return Span{r, thread}
}

func (r *Recorder) takeTrack(thread int) int32 {
	wanted := thread
	if r.tracks == ByOverlap {
		wanted = 0
	}
	track := slices.Index(r.owners, wanted)
	if track < 0 {
		track, r.owners = len(r.owners), append(r.owners, 0)
	}
	r.owners[track] = thread
	return int32(track)
}

// lastPoll returns the latest event if the call only repeats it. A loop of tests would fill any buffer.
func (r *Recorder) lastPoll(call openCall) *Event {
	if r.roles[call.site] != polls || r.used == 0 || r.dropped > 0 {
		return nil
	}
	if e := &r.events[r.used-1]; e.Kind == Call && e.Site == call.site && e.Track == call.track && call.start-e.End < pollGap {
		return e
	}
	return nil
}

func (r *Recorder) add(e Event) *Event {
	if r.used == int64(len(r.events)) {
		r.dropped++
		return nil
	}
	r.events[r.used] = e
	r.used++
	return &r.events[r.used-1]
}

// End ends the call.
func (s Span) End() {
	r := s.r
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	call := r.open[s.thread]
	delete(r.open, s.thread)
	if r.last = r.now(); call.event != nil {
		call.event.End = r.last
	}
	r.sites[call.site].Time += r.last - call.start
	if r.roles[call.site] == polls {
		r.polled += r.last - call.start
	} else {
		r.polled = 0
	}
	r.finalized = r.finalized || r.roles[call.site] == finalizes
	if len(r.open) == 0 {
		r.inside, r.insideSince = r.inside+r.last-r.insideSince, 0
	}
	if r.tracks == ByOverlap {
		r.owners[call.track] = 0
	}
	runtime.UnlockOSThread()
}
