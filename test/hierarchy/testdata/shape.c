/* Prints the order in which an allreduce combines the ranks, as in "((0 1) 2)", and fails unless
 * that is the same on every rank and in every form of the call. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { LENGTH = 256, ENOUGH_FOR_SHARED_MEMORY = 20 };

static void bracket(void *in, void *inout, int *count, MPI_Datatype *type) {
    char both[2 * LENGTH + 4];
    snprintf(both, sizeof both, "(%s %s)", (char *)in, (char *)inout);
    memcpy(inout, both, LENGTH - 1);
}

static void expect(const char *got, const char *want) {
    if (strcmp(got, want) != 0) {
        fprintf(stderr, "got %s, and rank 0 first got %s\n", got, want);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv) {
    char mine[LENGTH] = "", first[LENGTH], again[LENGTH];
    int rank;
    MPI_Datatype text;
    MPI_Op op;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous(LENGTH, MPI_CHAR, &text);
    MPI_Type_commit(&text);
    MPI_Op_create(bracket, strcmp(argv[1], "commutative") == 0, &op);
    snprintf(mine, sizeof mine, "%d", rank);

    MPI_Allreduce(mine, first, 1, text, op, MPI_COMM_WORLD);
    MPI_Bcast(first, 1, text, 0, MPI_COMM_WORLD);
    for (int i = 0; i < ENOUGH_FOR_SHARED_MEMORY; i++) {
        MPI_Allreduce(mine, again, 1, text, op, MPI_COMM_WORLD);
        expect(again, first);
    }
    MPI_Iallreduce(mine, again, 1, text, op, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(again, first);
    if (rank == 0) puts(first);
    return MPI_Finalize();
}
