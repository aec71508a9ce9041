package main

import "github.com/highball-mpi/highball/internal/comm"

// A grequest is the program's callbacks for a generalized request.
type grequest struct {
	query, free, cancel callback
	state               address
}

func (g *grequest) Query() comm.Status {
	s, code := g.query.queryRequest(g.state)
	return comm.Status{Source: s.source, Tag: s.tag, Size: s.size(), Cancelled: s.cancelled != 0,
		Err: callbackError("the request's query function", code)}
}

func (g *grequest) Free() error {
	return callbackError("the request's free function", g.free.freeRequest(g.state))
}

func (g *grequest) Cancel(complete bool) error {
	return callbackError("the request's cancel function", g.cancel.cancelRequest(g.state, complete))
}

func mpiGrequestStart(query, free, cancel callback, state address) (comm.Request, error) {
	return process().StartGeneralized(&grequest{query, free, cancel, state}), nil
}

func mpiGrequestComplete(r comm.Request) error { return r.Complete() }
