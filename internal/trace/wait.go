package trace

import "time"

// A Wait is one in progress.
type Wait struct {
	peer  int
	since time.Duration
}

// BeginWait notes that a thread blocks, for a peer or for None that it knows of.
func (r *Recorder) BeginWait(peer int) Wait {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waitPeer, r.waitSince = int32(peer), r.now()
	return Wait{peer, r.waitSince}
}

// EndWait puts a wait down to the peer that it was for, or else to the last one that sent anything.
func (r *Recorder) EndWait(w Wait, lastSender int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waitSince == w.since {
		r.waitSince = 0
	}
	if w.peer == None {
		w.peer = lastSender
	}
	r.addWait(w.peer, r.now()-w.since)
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
