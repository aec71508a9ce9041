/* Rank 1 posts a receive and stays out of MPI until rank 0's large send has returned, which it
 * learns through the FIFO that the argument names. */
#include "check.h"

#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static int data[1 << 20];
	const int count = sizeof data / sizeof *data;
	MPI_Request request;

	CHECK(argc == 2);
	start();
	for (int i = 0; i < 1000; i++) /* makes the fiber hot */
		MPI_Sendrecv(&i, 1, MPI_INT, 1 - rank, 0, data, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
	int fifo = open(argv[1], rank == 0 ? O_WRONLY : O_RDONLY);
	for (int round = 0; round < 5; round++) {
		char signal = 0;

		if (rank == 0) {
			for (int i = 0; i < count; i++)
				data[i] = i + round;
			MPI_Recv(NULL, 0, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE);
			MPI_Send(data, count, MPI_INT, 1, 0, WORLD);
		} else {
			MPI_Irecv(data, count, MPI_INT, 0, 0, WORLD, &request);
			MPI_Send(NULL, 0, MPI_INT, 0, 1, WORLD);
		}
		CHECK((rank == 0 ? write(fifo, &signal, 1) : read(fifo, &signal, 1)) == 1);
		if (rank == 1)
			MPI_Wait(&request, MPI_STATUS_IGNORE);
		for (int i = 0; i < count; i++)
			CHECK(data[i] == i + round);
	}
	return MPI_Finalize();
}
