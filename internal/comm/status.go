package comm

import "github.com/highball-mpi/highball/internal/p2p"

// A Status describes a message or a finished operation. Its Size is in bytes.
type Status = p2p.Status

// emptyStatus is the status of a null or inactive request.
func emptyStatus() Status { return Status{Source: AnySource, Tag: AnyTag} }

// procNullStatus is the status of a receive from ProcNull.
func procNullStatus() Status { return Status{Source: ProcNull, Tag: AnyTag} }
