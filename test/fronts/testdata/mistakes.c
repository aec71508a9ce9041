/* Makes the mistake that its argument names. */
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
	int rank, x[2] = {0};
	MPI_Request requests[2];

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 100; i++) /* so that the mistake is not a first call */
		MPI_Sendrecv(x, 1, MPI_INT, !rank, 0, x + 1, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	if (!strcmp(argv[1], "count"))
		MPI_Send(x, -5, MPI_INT, !rank, 0, MPI_COMM_WORLD);
	if (!strcmp(argv[1], "fault"))
		MPI_Send((void *)8192, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
	if (!strcmp(argv[1], "abort"))
		MPI_Abort(MPI_COMM_WORLD, 12);
	MPI_Irecv(x, 1, MPI_INT, !rank, 7, MPI_COMM_WORLD, &requests[0]);
	MPI_Irecv(x + 1, 1, MPI_INT, !rank, 8, MPI_COMM_WORLD, &requests[1]);
	MPI_Waitall(2, requests, (MPI_Status[2]){0});
	return MPI_Finalize();
}
