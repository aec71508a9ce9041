package shm

// Arena returns the part of this process's segment that frames do not use.
func (t *Transport) Arena() []byte { return t.own.arenaMemory() }

// Oversubscribed reports whether the processes outnumber their CPUs.
func (t *Transport) Oversubscribed() bool { return t.config.Oversubscribed }

func (l *link) Arena() []byte {
	if !l.connected() {
		return nil
	}
	return l.theirs.arenaMemory()
}

// RingDoorbell reads the sleep word with no fence before it, so it may miss a peer that is just falling
// asleep. That peer finds the change when its first nap ends.
func (l *link) RingDoorbell() { l.doorbell.endSleep() }
