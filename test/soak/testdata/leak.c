/* Takes more memory and more descriptors at a steady rate, for as many seconds as its second argument says. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	enum { per_second = 100 };
	MPI_Init(&argc, &argv);
	puts("running");
	double start = MPI_Wtime();
	for (int taken = 0; taken < atof(argv[2]) * per_second; taken++) {
		if (mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED || open("/dev/null", O_RDONLY) < 0)
			return 1;
		while (taken > (MPI_Wtime() - start) * per_second)
			usleep(1000);
	}
	return MPI_Finalize();
}
