/* A library for Python to call. */
#include <mpi.h>
#include <stddef.h>

int deadlock(void)
{
	int rank, value;
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return value;
}
