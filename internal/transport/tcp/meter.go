package tcp

// meter returns the counter for a proved connection, or nil.
func (c *conn) meter() *uint64 {
	t := c.t
	if t.config.Meter == nil {
		return nil
	}
	nic := c.ends.near
	if nic == routed {
		nic = t.network.nicOf(c.localAddress().Addr())
	}
	if nic < 0 || nic >= len(t.network.nics) {
		return t.config.Meter("tcp")
	}
	return t.config.Meter("tcp " + t.network.nics[nic].name)
}
