package coll

// scanChain streams the running result from each rank to the next, in k chunks of s bytes.
// A rank receives one chunk while it passes on the one before.
//
// Cost: (k + p - 2) (α + sβ + sγ), which tends to nβ + nγ. Best once that is fewer steps than
// the k log p of doubling.
func scanChain(v *view, c *Call, pass int) bool {
	in, out, _ := c.operands(pass, v.chunk())
	last, exclusive := v.rank == v.size-1, c.Kind == Exscan

	if pass > 0 && !last {
		inBefore, running, _ := c.operands(pass-1, v.chunk())
		switch {
		case v.rank == 0:
			running = inBefore
		case exclusive:
			running = v.scratchFor(1, in.Type, running.Count)
		}
		v.send(v.rank+1, running)
	}
	if in.Size() == 0 {
		return false
	}
	if v.rank == 0 {
		if !exclusive {
			v.copy(out, in)
		}
		return true
	}

	theirs := v.scratchFor(0, in.Type, in.Count)
	v.receive(v.rank-1, theirs)
	v.wait()
	if !exclusive {
		v.combine(c.Op, out, theirs, in)
		return true
	}
	if !last {
		v.combine(c.Op, v.scratchFor(1, in.Type, in.Count), theirs, in)
	}
	v.copy(out, theirs)
	return true
}
