package shm

// Arena returns the part of this process's segment that frames do not use.
func (t *Transport) Arena() []byte { return t.own.commonsMemory() }

// Oversubscribed reports whether the processes outnumber their CPUs.
func (t *Transport) Oversubscribed() bool { return t.config.Oversubscribed }

func (l *link) Arena() []byte {
	if !l.connected() {
		return nil
	}
	return l.remote.commonsMemory()
}

// RingDoorbell has no fence before its look at the door. Like a record with no bell, a word that a
// sleeper just misses is found at the end of its first nap.
func (l *link) RingDoorbell() { l.door.wake() }
