package transport

import "time"

// Closed stands in for a transport that has been closed, so that a stray call after the end of
// a job touches none of its memory. Nothing arrives on it, and nothing can be sent.
type Closed struct{}

// Link returns a link that never has room.
func (Closed) Link(int) Link { return closedLink{} }

// Poll finds nothing.
func (Closed) Poll(Sink) bool { return false }

// Now stands still.
func (Closed) Now() time.Duration { return 0 }

// Patience is zero.
func (Closed) Patience() time.Duration { return 0 }

// Spin finds nothing.
func (Closed) Spin(Sink, Watch) bool { return false }

// Pause returns at once.
func (Closed) Pause(time.Duration, Watch) {}

// Yield returns at once.
func (Closed) Yield() bool { return false }

// PrepareSleep succeeds.
func (Closed) PrepareSleep() (Ticket, bool) { return 0, true }

// Sleep is short, since nothing would end it.
func (Closed) Sleep(Ticket, time.Duration) { time.Sleep(time.Millisecond) }

// EndSleep does nothing.
func (Closed) EndSleep() {}

// AwaitWake returns false.
func (Closed) AwaitWake() bool { return false }

type closedLink struct{ NoDirectCopy }

func (closedLink) MaxWhole() int                      { return MinPayload }
func (closedLink) Reserve(int, int) (*Header, []byte) { return nil, nil }
func (closedLink) Commit()                            {}
func (closedLink) Wake()                              {}

// NoDirectCopy is embedded by a link that can't reach its peer's memory.
type NoDirectCopy struct{}

// Split never says direct.
func (NoDirectCopy) Split(int) (get int, direct bool) { return 0, false }

// Get refuses.
func (NoDirectCopy) Get([]byte, uint64) bool { return false }

// Put refuses.
func (NoDirectCopy) Put(uint64, []byte) bool { return false }
