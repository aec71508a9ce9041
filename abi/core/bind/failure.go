package bind

import (
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
)

// Programs that find these fault-tolerance extensions call them also in runs where nothing
// fails. They work there. With a failed member the collective ones fail, as any collective does.

func MPIX_Comm_revoke(c *comm.Comm) error                     { return c.Revoke() }
func MPIX_Comm_is_revoked(c *comm.Comm) (bool, error)         { return c.PollRevoked() }
func MPIX_Comm_get_failed(c *comm.Comm) (*group.Group, error) { return c.Failed(), nil }
func MPIX_Comm_shrink(c *comm.Comm) (*comm.Comm, error)       { return c.Shrink() }

func MPIX_Comm_ack_failed(c *comm.Comm, most int) (int, error) { return c.AckFailed(most), nil }

func MPIX_Comm_agree(c *comm.Comm, flag address) error { return c.Agree(flagAt(flag)) }

func MPIX_Comm_iagree(c *comm.Comm, flag address) (comm.Request, error) {
	return c.Iagree(flagAt(flag))
}

func flagAt(flag address) *int32 { return (*int32)(dataAt("flag", flag, 1, datatype.Int32).Pointer(0)) }
