// Package multipath is a byte stream between two hosts that survives the loss of the paths under it.
//
// It starts on one path, the pipes of a remote shell, and gains a direct path under TLS for
// each route between the hosts. Every path carries a heartbeat, and one carries the data. Bytes
// are numbered and kept until the peer has read them, so when that path falls silent, another
// takes over from the last acknowledgement, and the receiver drops what it has already seen.
//
// Time is counted in heartbeats and not read from a clock: a job that a batch system suspends
// as a whole does not wake to find its paths timed out.
package multipath

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxUnacked = 1 << 20 // bytes written and not yet read by the peer; bounds the buffers at both ends

	maxBeat     = 500 * time.Millisecond
	staleBeats  = 3 // of silence, after which a path is passed over
	hangUpBeats = 4 // that a peer which seems to have died gets to be heard from
)

// ErrHungUp ends a connection whose peer's host closed its paths without a goodbye.
var ErrHungUp = errors.New("its connections were closed")

// NoPathError ends a connection that has had no working path for its timeout.
type NoPathError struct {
	Timeout time.Duration
	Tried   []string // each path, and what became of it
}

func (e *NoPathError) Error() string {
	return fmt.Sprintf("no path has worked for %v (path_timeout); tried %s", e.Timeout, strings.Join(e.Tried, ", "))
}

// Conn is one end of the stream. One goroutine may read while another writes.
type Conn struct {
	timeout, beat time.Duration
	ctx           context.Context // its cause is why the connection ended
	end           context.CancelCauseFunc

	mu         sync.Mutex
	changed    sync.Cond
	paths      []*path           // those that are open, oldest first
	active     *path             // carries the data; may be stale, if all are
	lastErrors map[string]string // by name, why a path is not open
	leaving    bool              // Close was called

	unacked  bytes.Buffer // written bytes, from number acked on
	acked    uint64
	unread   bytes.Buffer // received bytes, from number consumed on
	consumed uint64

	beats  int // since the start
	worked int // the last beat at which some path was healthy
	hungUp int // if not 0, the beat at which to take the peer for dead; hearing from it clears this
}

// New starts a connection on its first path. It ends when no path has worked for timeout.
func New(name string, r io.Reader, w io.WriteCloser, timeout time.Duration) *Conn {
	c := &Conn{timeout: timeout, beat: min(maxBeat, timeout/10), lastErrors: make(map[string]string)}
	c.changed.L = &c.mu
	c.ctx, c.end = context.WithCancelCause(context.Background())
	c.attach(&path{name: name, r: r, w: w})
	go c.keepTime()
	return c
}

// Read returns io.EOF once the peer has called Close.
func (c *Conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.unread.Len() == 0 {
		if err := context.Cause(c.ctx); err != nil {
			return 0, err
		}
		c.changed.Wait()
	}
	n, _ := c.unread.Read(p)
	c.consumed += uint64(n)
	c.changed.Broadcast()
	return n, nil
}

// Write waits while maxUnacked bytes are outstanding.
func (c *Conn) Write(p []byte) (written int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for written < len(p) {
		if err := context.Cause(c.ctx); err != nil {
			return written, err
		}
		if n := min(len(p)-written, maxUnacked-c.unacked.Len()); n > 0 {
			c.unacked.Write(p[written : written+n])
			written += n
			c.changed.Broadcast()
		} else {
			c.changed.Wait()
		}
	}
	return written, nil
}

// Close says goodbye on every path, and waits briefly for the peer to hang up. Bytes that the
// peer has not yet received may be dropped.
func (c *Conn) Close() {
	c.mu.Lock()
	c.leaving = true
	c.changed.Broadcast()
	c.mu.Unlock()
	select {
	case <-c.ctx.Done():
	case <-time.After(hangUpBeats * c.beat):
		c.end(io.EOF)
	}
}

func (c *Conn) keepTime() {
	ticker := time.NewTicker(c.beat)
	defer ticker.Stop()
	for c.ctx.Err() == nil {
		select {
		case <-ticker.C:
			c.onBeat()
		case <-c.ctx.Done():
		}
	}
	c.mu.Lock()
	paths := slices.Clone(c.paths)
	c.changed.Broadcast()
	c.mu.Unlock()
	for _, p := range paths {
		_ = p.w.Close()
	}
}

func (c *Conn) onBeat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beats++
	c.choosePath()
	switch {
	case c.active != nil && c.healthy(c.active):
		c.worked = c.active.heard
	case c.hungUp != 0 && c.beats >= c.hungUp:
		c.end(ErrHungUp)
	case time.Duration(c.beats-c.worked)*c.beat >= c.timeout:
		c.end(&NoPathError{c.timeout, c.tried()})
	}
	c.changed.Broadcast()
}

func (c *Conn) hears(p *path) bool { return c.beats-p.heard <= staleBeats }

// healthy reports whether a path works in both directions.
func (c *Conn) healthy(p *path) bool { return c.hears(p) && !p.peerNotHearing }

// choosePath stays with the active path for as long as it works.
func (c *Conn) choosePath() {
	if c.active == nil || !c.healthy(c.active) {
		if i := slices.IndexFunc(c.paths, c.healthy); i >= 0 {
			c.active = c.paths[i]
		}
	}
}

func (c *Conn) tried() (tried []string) {
	lastErrors := maps.Clone(c.lastErrors)
	for _, p := range c.paths {
		lastErrors[p.name] = "silent"
	}
	for _, name := range slices.Sorted(maps.Keys(lastErrors)) {
		tried = append(tried, name+" ("+lastErrors[name]+")")
	}
	return tried
}
