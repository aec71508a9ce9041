package trace

import "time"

// BeginWait notes that a thread blocks, for a peer or for None that it knows of, and returns the time.
func (r *Recorder) BeginWait(peer int) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waitPeer, r.waitSince = int32(peer), r.now()
	return r.waitSince
}

// EndWait puts a wait down to the peer that ended it.
func (r *Recorder) EndWait(peer int, since time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waitSince == since {
		r.waitSince = 0
	}
	r.addWait(peer, r.now()-since)
}

// endPolling puts the polls that came before a message down to its sender.
func (r *Recorder) endPolling(peer int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addWait(peer, r.polled)
	r.polled = 0
}

func (r *Recorder) addWait(peer int, waited time.Duration) {
	if uint(peer) < uint(len(r.waits)) {
		r.waits[peer] += waited
	}
}
