package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
)

// A fileData is the buffer of a collective access. A file's errors are returned by default, so a
// rank whose buffer is refused still takes its part, or its next call would meet the others' last.
type fileData struct {
	datatype.Buffer
	refused error
}

func AsFileData(n names, a address, count int, h handle) (buf fileData) {
	buf.refused = arg.Try(func() { buf.Buffer = AsData(n, a, count, h) })
	return buf
}

func (s *Status) setMoved(size int, err error) error {
	return s.set(comm.Status{Source: MPI_ANY_SOURCE, Tag: MPI_ANY_TAG, Size: size}, err)
}

func MPI_File_read(f *fileObject, buf data, s *Status) error {
	return s.setMoved(f.Do(file.Read, 0, buf, nil))
}

func MPI_File_iread(f *fileObject, buf data) (comm.Request, error) {
	return f.Start(file.Read, 0, buf, nil)
}

func MPI_File_read_at(f *fileObject, offset int, buf data, s *Status) error {
	return s.setMoved(f.Do(file.Read|file.Explicit, offset, buf, nil))
}

func MPI_File_iread_at(f *fileObject, offset int, buf data) (comm.Request, error) {
	return f.Start(file.Read|file.Explicit, offset, buf, nil)
}

func MPI_File_read_shared(f *fileObject, buf data, s *Status) error {
	return s.setMoved(f.Do(file.Read|file.Shared, 0, buf, nil))
}

func MPI_File_iread_shared(f *fileObject, buf data) (comm.Request, error) {
	return f.Start(file.Read|file.Shared, 0, buf, nil)
}

func MPI_File_read_all(f *fileObject, buf fileData, s *Status) error {
	return s.setMoved(f.Do(file.Read|file.All, 0, buf.Buffer, buf.refused))
}

func MPI_File_iread_all(f *fileObject, buf fileData) (comm.Request, error) {
	return f.Start(file.Read|file.All, 0, buf.Buffer, buf.refused)
}

func MPI_File_read_all_begin(f *fileObject, buf fileData) error {
	return f.Begin(file.Read|file.All, 0, buf.Buffer, buf.refused)
}

func MPI_File_read_all_end(f *fileObject, _ address, s *Status) error {
	return s.setMoved(f.End(file.Read | file.All))
}

func MPI_File_read_at_all(f *fileObject, offset int, buf fileData, s *Status) error {
	return s.setMoved(f.Do(file.Read|file.Explicit|file.All, offset, buf.Buffer, buf.refused))
}

func MPI_File_iread_at_all(f *fileObject, offset int, buf fileData) (comm.Request, error) {
	return f.Start(file.Read|file.Explicit|file.All, offset, buf.Buffer, buf.refused)
}

func MPI_File_read_at_all_begin(f *fileObject, offset int, buf fileData) error {
	return f.Begin(file.Read|file.Explicit|file.All, offset, buf.Buffer, buf.refused)
}

func MPI_File_read_at_all_end(f *fileObject, _ address, s *Status) error {
	return s.setMoved(f.End(file.Read | file.Explicit | file.All))
}

func MPI_File_read_ordered(f *fileObject, buf fileData, s *Status) error {
	return s.setMoved(f.Do(file.Read|file.Ordered, 0, buf.Buffer, buf.refused))
}

func MPI_File_read_ordered_begin(f *fileObject, buf fileData) error {
	return f.Begin(file.Read|file.Ordered, 0, buf.Buffer, buf.refused)
}

func MPI_File_read_ordered_end(f *fileObject, _ address, s *Status) error {
	return s.setMoved(f.End(file.Read | file.Ordered))
}

func MPI_File_write(f *fileObject, buf data, s *Status) error {
	return s.setMoved(f.Do(file.Write, 0, buf, nil))
}

func MPI_File_iwrite(f *fileObject, buf data) (comm.Request, error) {
	return f.Start(file.Write, 0, buf, nil)
}

func MPI_File_write_at(f *fileObject, offset int, buf data, s *Status) error {
	return s.setMoved(f.Do(file.Write|file.Explicit, offset, buf, nil))
}

func MPI_File_iwrite_at(f *fileObject, offset int, buf data) (comm.Request, error) {
	return f.Start(file.Write|file.Explicit, offset, buf, nil)
}

func MPI_File_write_shared(f *fileObject, buf data, s *Status) error {
	return s.setMoved(f.Do(file.Write|file.Shared, 0, buf, nil))
}

func MPI_File_iwrite_shared(f *fileObject, buf data) (comm.Request, error) {
	return f.Start(file.Write|file.Shared, 0, buf, nil)
}

func MPI_File_write_all(f *fileObject, buf fileData, s *Status) error {
	return s.setMoved(f.Do(file.Write|file.All, 0, buf.Buffer, buf.refused))
}

func MPI_File_iwrite_all(f *fileObject, buf fileData) (comm.Request, error) {
	return f.Start(file.Write|file.All, 0, buf.Buffer, buf.refused)
}

func MPI_File_write_all_begin(f *fileObject, buf fileData) error {
	return f.Begin(file.Write|file.All, 0, buf.Buffer, buf.refused)
}

func MPI_File_write_all_end(f *fileObject, _ address, s *Status) error {
	return s.setMoved(f.End(file.Write | file.All))
}

func MPI_File_write_at_all(f *fileObject, offset int, buf fileData, s *Status) error {
	return s.setMoved(f.Do(file.Write|file.Explicit|file.All, offset, buf.Buffer, buf.refused))
}

func MPI_File_iwrite_at_all(f *fileObject, offset int, buf fileData) (comm.Request, error) {
	return f.Start(file.Write|file.Explicit|file.All, offset, buf.Buffer, buf.refused)
}

func MPI_File_write_at_all_begin(f *fileObject, offset int, buf fileData) error {
	return f.Begin(file.Write|file.Explicit|file.All, offset, buf.Buffer, buf.refused)
}

func MPI_File_write_at_all_end(f *fileObject, _ address, s *Status) error {
	return s.setMoved(f.End(file.Write | file.Explicit | file.All))
}

func MPI_File_write_ordered(f *fileObject, buf fileData, s *Status) error {
	return s.setMoved(f.Do(file.Write|file.Ordered, 0, buf.Buffer, buf.refused))
}

func MPI_File_write_ordered_begin(f *fileObject, buf fileData) error {
	return f.Begin(file.Write|file.Ordered, 0, buf.Buffer, buf.refused)
}

func MPI_File_write_ordered_end(f *fileObject, _ address, s *Status) error {
	return s.setMoved(f.End(file.Write | file.Ordered))
}
