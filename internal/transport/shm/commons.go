package shm

// Commons returns the part of this process's segment that frames do not use.
func (t *Transport) Commons() []byte { return t.own.commonsMemory() }

// Crowded reports whether the processes outnumber their CPUs.
func (t *Transport) Crowded() bool { return t.config.Crowded }

func (l *link) Commons() []byte {
	if !l.connected() {
		return nil
	}
	return l.remote.commonsMemory()
}

// Rouse has no fence before its look at the door. Like a record with no bell, a word that a
// sleeper just misses is found at the end of its first nap.
func (l *link) Rouse() { l.door.wake() }
