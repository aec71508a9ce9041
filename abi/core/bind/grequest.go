package bind

import (
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/internal/comm"
)

// A grequest is the program's callbacks for a generalized request.
type grequest struct {
	query, free, cancel program.Callback
	state               address
}

func (g *grequest) Query() comm.Status {
	var s Status
	s.setEmpty()
	code := g.query.QueryRequest(g.state, (*[8]int32)(unsafe.Pointer(&s)))
	status := comm.Status{Source: s.Source, Tag: s.Tag, Size: max(s.size(), 0), Err: callbackError("the request's query function", code)}
	if s.cancelled != 0 {
		return status.AsCancelled()
	}
	return status
}

func (g *grequest) Free() error {
	return callbackError("the request's free function", g.free.FreeRequest(g.state))
}

func (g *grequest) Cancel(complete bool) error {
	return callbackError("the request's cancel function", g.cancel.CancelRequest(g.state, complete))
}

func MPI_Grequest_start(query, free, cancel program.Callback, state address) (comm.Request, error) {
	return process().StartGeneralized(&grequest{query, free, cancel, state}), nil
}
