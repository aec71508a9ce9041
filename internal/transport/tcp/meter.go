package tcp

// Meter has each rail add the bytes that it writes to the counter for its name. It comes before Start.
func (t *Transport) Meter(counter func(rail string) *uint64) { t.counter = counter }

// meter returns the counter for a proved connection, or nil.
func (c *conn) meter() *uint64 {
	t := c.t
	if t.counter == nil {
		return nil
	}
	nic := c.ends.near
	if nic == routed {
		nic = t.network.nicOf(c.localAddress().Addr())
	}
	if nic < 0 || nic >= len(t.network.nics) {
		return t.counter("tcp")
	}
	return t.counter("tcp " + t.network.nics[nic].name)
}
