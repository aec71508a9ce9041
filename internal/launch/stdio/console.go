// Package stdio is mpirun's own standard input, output and error, shared out among a job's ranks.
package stdio

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/mailbox"
)

// Console writes ranks' output in whole lines. Each file has a goroutine of its own, so a
// reader that is slow holds up the ranks that write to it, but never the other file or the controller.
type Console struct {
	outlets [2]*outlet // by stream; the same one twice if both lead to the same file
	style   Style
	files   *Files // nil if there are none
	taken   func(control.Taken)
	failed  chan error
}

// Speakers says who writes to a console.
type Speakers struct {
	Ranks    int
	Prompter int // the rank that may ask for input and wait for it, or Nobody
}

// NewConsole returns a console on two descriptors. It calls taken as ranks' bytes are written.
func NewConsole(stdout, stderr int, speakers Speakers, style Style, files *Files, taken func(control.Taken)) *Console {
	c := &Console{style: style, files: files, taken: taken, failed: make(chan error, 1)}
	if sameFile(stdout, stderr) {
		both := c.open(stdout, speakers.Prompter, true)
		c.outlets = [2]*outlet{both, both}
	} else {
		c.outlets[control.Stdout] = c.open(stdout, speakers.Prompter, speakers.Ranks > 1)
		c.outlets[control.Stderr] = c.open(stderr, speakers.Prompter, speakers.Ranks > 1)
	}
	return c
}

// open starts a file's outlet. It is shared if several ports lead to it.
func (c *Console) open(fd, prompter int, shared bool) *outlet {
	m := newMerger(c.writer(fd), time.Now)
	m.grace = c.style.LineGrace
	o := &outlet{fd: fd, joiner: m, steps: mailbox.New[func()]()}
	if shared && !isTerminal(fd) {
		if !isLive(fd) {
			prompter = Nobody
		}
		o.joiner = newLineKeeper(m, prompter)
	}
	go o.run()
	return o
}

// Write queues a rank's output.
func (c *Console) Write(d control.Data) {
	o := c.outlets[d.Port.Stream]
	o.steps.Put(func() {
		if c.files != nil {
			c.report(c.files.write(d))
		}
		if c.files == nil || !c.style.NoCopy {
			o.add(d.Port, d.Bytes)
		} else if len(d.Bytes) > 0 {
			c.taken(control.Taken{Port: d.Port, Bytes: len(d.Bytes)})
		}
	})
}

// Say queues a line of mpirun's own, for standard error.
func (c *Console) Say(line string) {
	o := c.outlets[control.Stderr]
	o.steps.Put(func() { o.add(own(), []byte(line)) })
}

// Flush queues all that is still held and then finalMessage, for standard error. The channel is
// closed when both files have been written.
func (c *Console) Flush(finalMessage string) <-chan struct{} {
	var pending sync.WaitGroup
	for stream, o := range c.outlets {
		pending.Add(1)
		o.steps.Put(func() {
			defer pending.Done()
			o.flush()
			if control.Stream(stream) == control.Stderr {
				o.add(own(), []byte(finalMessage))
			}
			c.report(checkStored(o.fd))
		})
	}
	done := make(chan struct{})
	go func() { pending.Wait(); close(done) }()
	return done
}

// Failed delivers the first error in writing. Output that can't be written is dropped.
func (c *Console) Failed() <-chan error { return c.failed }

func (c *Console) writer(fd int) func(control.Port, []byte) {
	prefixer := prefixer{Style: c.style}
	return func(from control.Port, data []byte) {
		c.report(writeAll(fd, prefixer.apply(from, data)))
		if from != own() {
			c.taken(control.Taken{Port: from, Bytes: len(data)})
		}
	}
}

func (c *Console) report(err error) {
	if err != nil {
		select {
		case c.failed <- err:
		default:
		}
	}
}

// writeAll copes with a descriptor that some other holder has made non-blocking.
func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		switch n, err := unix.Write(fd, data); err {
		case nil:
			data = data[n:]
		case unix.EAGAIN:
			await(fd, unix.POLLOUT)
		case unix.EINTR:
		default:
			return err
		}
	}
	return nil
}

// checkStored asks for the errors that NFS and its like keep until a descriptor is closed. Any copy will do.
func checkStored(fd int) error {
	copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil // then it can't be asked
	}
	if err := unix.Close(copied); err != unix.EINTR {
		return err
	}
	return nil
}

// await may return early; the read or write that follows finds out why.
func await(fd int, event int16) {
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: event}}, -1)
}

func sameFile(a, b int) bool {
	var sa, sb unix.Stat_t
	return unix.Fstat(a, &sa) == nil && unix.Fstat(b, &sb) == nil && sa.Dev == sb.Dev && sa.Ino == sb.Ino
}

func isTerminal(fd int) bool {
	_, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return err == nil
}

// isLive reports whether a person or a program may be at the other end of fd.
func isLive(fd int) bool {
	var s unix.Stat_t
	if unix.Fstat(fd, &s) != nil {
		return false
	}
	kind := s.Mode & unix.S_IFMT
	return kind == unix.S_IFIFO || kind == unix.S_IFSOCK || isTerminal(fd)
}

// Prompter returns reader, the rank that is given the descriptor input, if anybody could answer
// it there, and otherwise Nobody.
func Prompter(input, reader int) int {
	if reader < 0 || !isLive(input) {
		return Nobody
	}
	return reader
}
