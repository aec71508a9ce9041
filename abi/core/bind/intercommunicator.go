package bind

import (
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/info"
)

// Only a leader's peer and remote group need be valid. These bodies refuse neither, since the
// leader must tell its group that the call has failed.

func MPI_Intercomm_create(c *comm.Comm, leader int, peer handle, remoteLeader, tag int) (*comm.Comm, error) {
	return c.CreateIntercomm(leader, findComm(peer), remoteLeader, tag)
}

func MPI_Intercomm_create_from_groups(local *group.Group, leader int, remote handle, remoteLeader int,
	stringTag string, _ *info.Info, handler *comm.ErrorHandler,
) (*comm.Comm, error) {
	var others *group.Group
	if remote == MPI_GROUP_EMPTY || groups.Find(remote) != nil {
		others = AsGroup("remote_group", remote)
	}
	return process().CreateIntercommFromGroups(local, leader, others, remoteLeader, stringTag, handler)
}

func MPI_Comm_create_from_group(g *group.Group, stringTag string, _ *info.Info, handler *comm.ErrorHandler) (*comm.Comm, error) {
	if job := started.Load().Job; g.Size() == job.Size && !worldIsOpen() && !process().HasRemote(g) {
		job.RequireAll()
	}
	return process().CreateFromGroup(g, stringTag, handler)
}
