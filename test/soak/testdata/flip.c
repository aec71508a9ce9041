/* Linked with a program, this spoils one bit of each broadcast of longs. */
#include <mpi.h>

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
	int code = PMPI_Bcast(buffer, count, type, root, comm);
	if (count > 0)
		((long *)buffer)[count - 1] ^= 1;
	return code;
}
