package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
)

// A fileData is the buffer of a read or write. A file's errors are returned by default, so a rank
// whose buffer is refused still takes part in a collective access, or its next call would pair with the others' current one.
type fileData struct {
	datatype.Buffer
	refused error
}

func AsFileData(n names, a address, count int, h handle) (buf fileData) {
	if peeked := PeekData(a, count, h); peeked.Type != nil {
		return fileData{Buffer: peeked}
	}
	buf.refused = arg.Try(func() { buf.Buffer = AsData(n, a, count, h) })
	return buf
}

func (s *Status) setMoved(size int, err error) error {
	return s.set(comm.Status{Source: MPI_ANY_SOURCE, Tag: MPI_ANY_TAG, Size: size}, err)
}

// These are the bodies of all reads and writes. The entry takes the way from the function's name,
// and passes 0 for an offset that it lacks.

func FileAccess(way file.Way, f *fileObject, offset int, buf fileData, s *Status) error {
	return s.setMoved(f.Do(way, offset, buf.Buffer, buf.refused))
}

func FileAccessStart(way file.Way, f *fileObject, offset int, buf fileData) (comm.Request, error) {
	return f.Start(way, offset, buf.Buffer, buf.refused)
}

func FileAccessBegin(way file.Way, f *fileObject, offset int, buf fileData) error {
	return f.Begin(way, offset, buf.Buffer, buf.refused)
}

func FileAccessEnd(way file.Way, f *fileObject, _ int, _ address, s *Status) error {
	return s.setMoved(f.End(way))
}
