package coll

import "github.com/highball-mpi/highball/internal/datatype"

// bcastBinaryTree streams the message down a binary tree, in k chunks of s bytes.
//
// Cost: 2 (k + log p) (α + sβ), which tends to 2nβ. Best for long messages in large teams.
func bcastBinaryTree(v *view, c *Call, pass int) bool { return bcastPipeline(v, c, pass, 2) }

// bcastChain streams the message from each rank to the next.
//
// Cost: (k + p - 2) (α + sβ), which tends to nβ. Best once there are more chunks than ranks.
func bcastChain(v *view, c *Call, pass int) bool { return bcastPipeline(v, c, pass, 1) }

// bcastTunedTree and bcastTunedChain are the same, in chunks of the model's choice.
func bcastTunedTree(v *view, c *Call, pass int) bool  { return bcastTuned(v, c, pass, 2) }
func bcastTunedChain(v *view, c *Call, pass int) bool { return bcastTuned(v, c, pass, 1) }

func bcastTuned(v *view, c *Call, pass, fanout int) bool {
	s, tuned := v.schedule, *v
	if pass == 0 {
		s.tunedGrain, _ = s.runner.machine.Network.pipeline(problemOf(c, v.rank, v.size, v.chunk()), fanout)
	}
	tuned.grain = s.tunedGrain
	return bcastPipeline(&tuned, c, pass, fanout)
}

// bcastPipeline takes in one chunk while it passes on the one before. Chunks are ranges of
// bytes, so a rank whose buffer has gaps stages them in two alternating areas.
func bcastPipeline(v *view, c *Call, pass, fanout int) bool {
	total := c.Receive.Size()
	_, contiguous := c.Receive.Contiguous()
	chunk := func(i int) []byte { return v.bcastChunk(c.Receive, i) }
	position, offset := v.behind(c.Root), pass*v.chunk()
	more := offset < total

	if more && position > 0 {
		v.receive(v.wrap(c.Root+(position-1)/fanout), datatype.Bytes(chunk(pass)))
	}
	if pass > 0 {
		first := position*fanout + 1
		for child := first; child < min(first+fanout, v.size); child++ {
			v.send(v.wrap(c.Root+child), datatype.Bytes(chunk(pass-1)))
		}
	}
	switch {
	case !more || contiguous:
	case position == 0:
		v.pack(chunk(pass), c.Receive, offset)
	default:
		v.wait()
		v.unpack(c.Receive, chunk(pass), offset)
	}
	return more
}

// bcastChunk returns where the i-th chunk of b is sent from and received.
func (v *view) bcastChunk(b datatype.Buffer, i int) []byte {
	part := piece(b.Size(), v.chunk(), i)
	if data, contiguous := b.Contiguous(); contiguous {
		return data[part.first:part.end()]
	}
	return v.scratch(i%2, part.count)
}
