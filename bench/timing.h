/* What the timed programs share. Their arguments name the tests to run; with none, all run.
 * Rank 0 prints a "row microseconds" line for each batch, and "end" after the last.
 *
 * $GATE may name a folder of FIFOs, one for each rank, and then each line waits for a byte from them.
 * So tools/benchreport holds several jobs open, and gives them turns a few milliseconds apart.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { BATCHES = 7, MOST_RANKS = 64 };
static const double SHORTEST_BATCH = 0.004; /* seconds */

static int rank, size;
static int peer; /* The first and the last rank are each other's; -1 on the rest. */
static int gate = -1;
static char **test_names;

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "rank %d: wrong result in %s\n", rank, what);
    MPI_Abort(WORLD, 1);
}

static void start(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (size < 2 || size > MOST_RANKS) {
        fprintf(stderr, "%s: run with 2 to %d ranks\n", argv[0], MOST_RANKS);
        MPI_Abort(WORLD, 2);
    }
    peer = rank == 0 ? size - 1 : rank == size - 1 ? 0 : -1;
    test_names = argv + 1;
    if (!getenv("GATE")) return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("GATE"), rank);
    if ((gate = open(path, O_RDONLY)) < 0) {
        perror(path);
        MPI_Abort(WORLD, 2);
    }
}

static int wanted(const char *test) {
    for (char **name = test_names; *name; name++)
        if (!strcmp(*name, test)) return 1;
    return !*test_names;
}

static void await_turn(void) {
    char byte;
    if (gate >= 0) require(read(gate, &byte, 1) == 1, "the wait for a turn");
}

/* Returns the seconds that the slowest rank took. */
static double batch(void (*step)(int), int n, long steps) {
    MPI_Barrier(WORLD);
    double took = -MPI_Wtime(), slowest;
    for (long i = 0; i < steps; i++) step(n);
    took += MPI_Wtime();
    MPI_Allreduce(&took, &slowest, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return slowest;
}

/* Finds how many steps fill a batch. It asks twice, since one batch may have been interrupted. */
static long calibrate(void (*step)(int), int n) {
    long steps = 1;
    step(n);
    while (batch(step, n, steps) < SHORTEST_BATCH || batch(step, n, steps) < SHORTEST_BATCH) steps *= 2;
    return steps;
}

/* Prints, for each batch, the time of one of the `per` operations in step(n). */
static void measure(const char *name, void (*step)(int), int n, int per) {
    long steps = 0;
    for (int b = 0; b < BATCHES; b++) {
        await_turn();
        if (b == 0) steps = calibrate(step, n);
        batch(step, n, 1 + steps / 4); /* refills the caches after the other jobs' turns */
        double took = batch(step, n, steps);
        if (rank == 0) printf("%s/%d %.5f\n", name, n, took / steps / per * 1e6);
        fflush(stdout);
    }
}

static int finish(void) {
    await_turn();
    if (rank == 0) puts("end");
    fflush(stdout);
    return MPI_Finalize();
}
