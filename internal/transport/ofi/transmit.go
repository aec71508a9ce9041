package ofi

// sendLog sends the packets before end, and reports whether the provider has refused one.
func (l *link) sendLog(end int) (refused bool) {
	for ; l.sent < min(end, maxInFlight) && l.main != nil; l.sent++ {
		p := l.log[l.sent]
		fresh := p.holders == 1 // the provider is not reading it
		if fresh {
			preambleOf(p.bytes).Acknowledged = l.awaited
		}
		path, written, err := l.pathFor(p), false, error(nil)
		if l.sent >= l.sealed {
			written, err = path.writeEager(p)
		}
		if err == errAwaitsSlot {
			return false
		} else if !written {
			err = path.transmit(p, false)
		}
		if err != ErrBusy { // after an error too, the peer may have it
			l.sealed = max(l.sealed, l.sent+1)
		}
		if err != nil {
			if err != ErrBusy {
				path.lose(err)
			}
			return true
		}
		if fresh {
			l.settle()
		}
	}
	return false
}

// pathFor deals long packets to the paths in turn.
func (l *link) pathFor(p *packet) *path {
	for i := 0; i < len(l.paths) && len(p.bytes) > maxPacket/2; i++ {
		if l.nextPath++; l.paths[l.nextPath%len(l.paths)].proved {
			return l.paths[l.nextPath%len(l.paths)]
		}
	}
	return l.main
}

// sendHandshake sends a hello or a hello-ack, and keeps its error for a report.
func (p *path) sendHandshake(kind uint8, body []byte) error {
	err := p.sendControl(kind, body, false)
	if err != nil && err != ErrBusy {
		p.cause = err
	}
	return err
}

// sendControl sends a packet that has no number, and is not kept.
func (p *path) sendControl(kind uint8, body []byte, final bool) error {
	pool := &p.link.t.pool
	packet := pool.take(preambleSize+len(body), false)
	if packet == nil {
		return ErrBusy
	}
	defer pool.release(packet)
	packet.bytes = append(packet.bytes[:preambleSize], body...)
	*preambleOf(packet.bytes) = p.link.preamble(kind)
	preambleOf(packet.bytes).Rail = uint8(p.rail.index)
	return p.transmit(packet, final)
}

// transmit gives a packet to the provider. A final ack completes only once the peer has it.
func (p *path) transmit(packet *packet, final bool) error {
	r := p.rail
	if len(packet.bytes) <= r.MaxInject && !final {
		return r.Inject(p.address, packet.bytes)
	}
	err := r.begin(send{path: p, packet: packet, final: final}, func(op int) error {
		return r.Send(op, p.address, packet.bytes, packet.block.regions[r.index], final)
	})
	if err == nil {
		packet.holders++
	}
	return err
}
