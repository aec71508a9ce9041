/* What the seeded programs share: random numbers, and a check that names the seed. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

/* Each program defines this. */
extern _Thread_local struct progress {
	int seed, step;
	uint64_t common; /* random state that is the same on all ranks of a communicator */
	uint64_t own;    /* random state of this rank alone */
} now;

static inline uint64_t mix(uint64_t x)
{
	x = (x + 1) * 0x9e3779b97f4a7c15u;
	x = (x ^ x >> 31) * 0xd1b54a32d192ed03u;
	return x ^ x >> 29;
}

/* Draws a number below the bound. All ranks must draw it, and get the same. */
static inline int agreed(int bound)
{
	now.common = mix(now.common);
	return (int)(now.common % (unsigned)bound);
}

/* Draws a number below the bound, for a choice that other ranks need not know. */
static inline int mine(int bound)
{
	now.own = mix(now.own);
	return (int)(now.own % (unsigned)bound);
}

static inline int rank_in(MPI_Comm comm)
{
	int rank;

	MPI_Comm_rank(comm, &rank);
	return rank;
}

static inline int size_of(MPI_Comm comm)
{
	int size;

	MPI_Comm_size(comm, &size);
	return size;
}

static inline int argument(int argc, char **argv, int index, int otherwise)
{
	return index < argc ? atoi(argv[index]) : otherwise;
}

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

static inline void fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "rank %d, seed %d, step %d: %s:%d: false: %s\n", rank_in(WORLD), now.seed, now.step, file, line, condition);
	MPI_Abort(WORLD, 1);
}
