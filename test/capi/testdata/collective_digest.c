/* Random collectives, short and long, on two ranks: collective_digest SEED. Prints a digest of every result. */
#include "check.h"

#include <stdint.h>
#include <unistd.h>

enum { STEPS = 4000, COMMS = 3, LONGEST = 20000 };
enum { PAUSE_MICROSECONDS = 15000 }; /* the other rank gives up spinning, and sleeps */

static uint64_t state, digest; /* the state is the same on both ranks */
static unsigned in[2 * LONGEST], out[2 * LONGEST];

static int draw(int bound)
{
	state = state * 6364136223846793005u + 1442695040888963407u;
	return (int)((state >> 33) % (unsigned)bound);
}

/* Half the new communicators have their ranks reversed. */
static void make(MPI_Comm *comm)
{
	if (draw(2))
		MPI_Comm_dup(WORLD, comm);
	else
		MPI_Comm_split(WORLD, 0, -rank, comm);
}

static void collective(MPI_Comm comm)
{
	int count = 1 + draw(draw(20) == 0 ? LONGEST : draw(4) == 0 ? 40 : 4), root = draw(2);
	unsigned salt = (unsigned)draw(1 << 30);
	MPI_Op op = (MPI_Op[]){MPI_SUM, MPI_MAX, MPI_BXOR}[draw(3)];

	for (int i = 0; i < 2 * count; i++) {
		in[i] = (salt + (unsigned)i) * (2654435761u + 2u * (unsigned)rank);
		out[i] = ~in[i];
	}
	switch (draw(9)) {
	case 0: MPI_Barrier(comm); break;
	case 1: MPI_Bcast(out, count, MPI_UNSIGNED, root, comm); break;
	case 2: /* a root may run ahead, round all of its slots */
		for (int i = 0; i < count && i < 40; i++)
			MPI_Bcast(&out[i], 1, MPI_UNSIGNED, root, comm);
		break;
	case 3: MPI_Allreduce(in, out, count, MPI_UNSIGNED, op, comm); break;
	case 4: MPI_Allreduce(MPI_IN_PLACE, out, count, MPI_UNSIGNED, op, comm); break;
	case 5: MPI_Alltoall(in, count, MPI_UNSIGNED, out, count, MPI_UNSIGNED, comm); break;
	case 6: MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, count, MPI_UNSIGNED, comm); break;
	case 7: MPI_Reduce(in, out, count, MPI_UNSIGNED, op, root, comm); break;
	case 8: MPI_Allgather(in, count, MPI_UNSIGNED, out, count, MPI_UNSIGNED, comm); break;
	}
	for (int i = 0; i < 2 * count; i++)
		digest = (digest ^ out[i]) * 1099511628211u;
}

int main(int argc, char **argv)
{
	MPI_Comm comms[COMMS] = {WORLD};
	uint64_t digests[2];

	start();
	CHECK(argc == 2 && size == 2);
	state = strtoull(argv[1], NULL, 10);
	for (int i = 1; i < COMMS; i++)
		make(&comms[i]);
	for (int step = 0; step < STEPS; step++) {
		if (draw(500) == rank)
			usleep(PAUSE_MICROSECONDS);
		if (draw(150) == 0) {
			MPI_Comm *comm = &comms[1 + draw(COMMS - 1)];
			MPI_Comm_free(comm);
			make(comm);
		}
		collective(comms[draw(COMMS)]);
	}
	MPI_Gather(&digest, 1, MPI_UINT64_T, digests, 1, MPI_UINT64_T, 0, WORLD);
	if (rank == 0)
		printf("digest %llx %llx\n", (unsigned long long)digests[0], (unsigned long long)digests[1]);
	return MPI_Finalize();
}
