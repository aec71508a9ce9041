/* everyday: the calls that real programs make, which ping-pong benchmarks leave out.
 *
 *   everyday [NAME...]   names: messages types collectives nonblocking objects window (default: all)
 *
 * Each test checks its result. Most send to the right and receive from the left, in a ring of all ranks.
 */
#include "timing.h"

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION == 4 /* has persistent collectives as an extension */
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

enum { LARGEST = 1 << 20, SIDES = 6, EDGE = 48 };

static double *out, *in;
static double stamp; /* changes at every step, alike on all ranks, so that stale data fails the check */
static int left, right, counts[MOST_RANKS], offsets[MOST_RANKS];
static MPI_Request held[2 * SIDES];
static MPI_Datatype layout;
static MPI_Comm ring;
static MPI_Win window;
static MPI_Op largest;

/* Writes every cache line that will be sent, as a program does, and returns the count of doubles. */
static int fill(int bytes, int blocks) {
    int count = bytes / 8;
    stamp++;
    for (int b = 0; b < blocks; b++)
        for (int i = count - 1; i >= 0; i -= 8) out[b * count + i] = stamp;
    return count;
}

static void arrived(int count, const char *what) { require(in[count - 1] == stamp, what); }

/* ---- messages ---- */

static void halo(int bytes) {
    int n = fill(bytes, SIDES);
    for (int s = 0; s < SIDES; s++) MPI_Irecv(in + s * n, n, MPI_DOUBLE, s % 2 ? left : right, s, WORLD, &held[s]);
    for (int s = 0; s < SIDES; s++) MPI_Isend(out + s * n, n, MPI_DOUBLE, s % 2 ? right : left, s, WORLD, &held[SIDES + s]);
    MPI_Waitall(2 * SIDES, held, MPI_STATUSES_IGNORE);
    arrived(SIDES * n, "halo");
}

static void halo_sends_first(int bytes) {
    int n = fill(bytes, SIDES), which;
    for (int s = 0; s < SIDES; s++) MPI_Isend(out + s * n, n, MPI_DOUBLE, right, s, WORLD, &held[SIDES + s]);
    for (int s = SIDES; s-- > 0;) MPI_Irecv(in + s * n, n, MPI_DOUBLE, left, s, WORLD, &held[s]);
    for (int s = 0; s < SIDES; s++) MPI_Waitany(SIDES, held, &which, MPI_STATUS_IGNORE);
    MPI_Waitall(SIDES, held + SIDES, MPI_STATUSES_IGNORE);
    arrived(SIDES * n, "halo, sends first");
}

static void halo_persistent(int bytes) {
    int n = fill(bytes, SIDES);
    MPI_Startall(2 * SIDES, held);
    MPI_Waitall(2 * SIDES, held, MPI_STATUSES_IGNORE);
    arrived(SIDES * n, "persistent halo");
}

static void polled(int bytes) {
    int n = fill(bytes, 1), done = 0;
    MPI_Irecv(in, n, MPI_DOUBLE, left, 0, WORLD, &held[0]);
    MPI_Isend(out, n, MPI_DOUBLE, right, 0, WORLD, &held[1]);
    while (!done) MPI_Testall(2, held, &done, MPI_STATUSES_IGNORE);
    arrived(n, "Testall");
}

static void sendrecv(int bytes) {
    int n = fill(bytes, 1);
    MPI_Sendrecv(out, n, MPI_DOUBLE, right, 0, in, n, MPI_DOUBLE, left, 0, ring, MPI_STATUS_IGNORE);
    arrived(n, "Sendrecv");
}

static void any_source(int bytes) {
    int n = fill(bytes, 1);
    MPI_Status status;
    if (peer < 0) return;
    if (rank == 0) MPI_Send(out, n, MPI_DOUBLE, peer, 5, WORLD);
    MPI_Recv(in, n, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    if (rank != 0) MPI_Send(out, n, MPI_DOUBLE, status.MPI_SOURCE, 5, WORLD);
    arrived(n, "any source");
}

/* How a message of unknown length is received; mpi4py does this for every object. */
static void probed(int bytes) {
    int n = fill(bytes, 1), count;
    MPI_Status status;
    MPI_Message message;
    if (peer < 0) return;
    if (rank == 0) MPI_Send(out, n, MPI_DOUBLE, peer, 0, WORLD);
    MPI_Mprobe(peer, 0, WORLD, &message, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    MPI_Mrecv(in, count, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    if (rank != 0) MPI_Send(out, n, MPI_DOUBLE, peer, 0, WORLD);
    arrived(count, "Mprobe");
}

static void synchronous(int bytes) {
    int n = fill(bytes, 1);
    MPI_Issend(out, n, MPI_DOUBLE, right, 0, WORLD, &held[0]);
    MPI_Recv(in, n, MPI_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&held[0], MPI_STATUS_IGNORE);
    arrived(n, "Issend");
}

static void to_self(int bytes) {
    int n = fill(bytes, 1);
    MPI_Sendrecv(out, n, MPI_DOUBLE, rank, 0, in, n, MPI_DOUBLE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    arrived(n, "self");
}

static void empty_probe(int unused) {
    int found;
    (void)unused;
    MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, MPI_STATUS_IGNORE);
    require(!found, "Iprobe");
}

static void messages(void) {
    for (int bytes = 128; bytes <= 1 << 17; bytes *= 32) measure("halo", halo, bytes, 1);
    measure("halo-sends-first", halo_sends_first, 1024, 1);
    for (int s = 0; s < SIDES; s++) {
        MPI_Recv_init(in + s * 128, 128, MPI_DOUBLE, left, s, WORLD, &held[s]);
        MPI_Send_init(out + s * 128, 128, MPI_DOUBLE, right, s, WORLD, &held[SIDES + s]);
    }
    measure("halo-persistent", halo_persistent, 1024, 1);
    for (int s = 0; s < 2 * SIDES; s++) MPI_Request_free(&held[s]);
    measure("testall", polled, 64, 1);
    measure("sendrecv", sendrecv, 64, 1);
    measure("sendrecv", sendrecv, 16384, 1);
    measure("any-source", any_source, 16, 2);
    measure("mprobe", probed, 200, 2);
    measure("issend", synchronous, 64, 1);
    measure("self", to_self, 256, 1);
    measure("iprobe", empty_probe, 0, 1);
}

/* ---- types: `last` is the index of the last double that the layout covers ---- */

static int last;

static void typed(int unused) {
    (void)unused;
    out[last] = ++stamp;
    MPI_Sendrecv(out, 1, layout, right, 0, in, 1, layout, left, 0, WORLD, MPI_STATUS_IGNORE);
    arrived(last + 1, "a derived type");
}

static void packed(int unused) {
    int end = 0, at = 0;
    char *wire = (char *)(in + LARGEST / 2);
    (void)unused;
    out[last] = ++stamp;
    MPI_Pack(out, 1, layout, wire, LARGEST, &end, WORLD);
    MPI_Unpack(wire, end, &at, in, 1, layout, WORLD);
    arrived(last + 1, "Pack");
}

static void time_layout(const char *name, void (*step)(int), int n, int last_double) {
    last = last_double;
    MPI_Type_commit(&layout);
    measure(name, step, n, 1);
    MPI_Type_free(&layout);
}

static void fresh_type(int count) {
    MPI_Type_vector(count, 2, 4, MPI_DOUBLE, &layout);
    MPI_Type_commit(&layout);
    last = 4 * count - 3;
    typed(0);
    MPI_Type_free(&layout);
}

static void types(void) {
    int whole[3] = {EDGE, EDGE, EDGE}, origin[3] = {0, 0, 0};
    int across[3] = {EDGE, EDGE, 2}, along[3] = {EDGE, 2, EDGE}, picks[2000];
    MPI_Type_vector(16, 1, 16, MPI_DOUBLE, &layout);
    time_layout("column", typed, 16, 15 * 16);
    MPI_Type_create_subarray(3, whole, across, origin, MPI_ORDER_C, MPI_DOUBLE, &layout);
    time_layout("face-across", typed, EDGE, EDGE * EDGE * EDGE - EDGE + 1);
    MPI_Type_create_subarray(3, whole, along, origin, MPI_ORDER_C, MPI_DOUBLE, &layout);
    time_layout("face-along", typed, EDGE, (EDGE - 1) * EDGE * EDGE + 2 * EDGE - 1);
    for (int i = 0; i < 2000; i++) picks[i] = 9 * i + i * i % 5;
    MPI_Type_create_indexed_block(2000, 3, picks, MPI_DOUBLE, &layout);
    time_layout("indexed", typed, 2000, picks[1999] + 2);
    for (int pass = 0; pass < 2; pass++) { /* particles: an int, a gap, three doubles, and one left behind */
        MPI_Datatype fields, particle;
        MPI_Type_create_struct(2, (int[]){1, 3}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &fields);
        MPI_Type_create_resized(fields, 0, 40, &particle);
        MPI_Type_contiguous(1000, particle, &layout);
        time_layout(pass ? "pack" : "particles", pass ? packed : typed, 1000, 999 * 5 + 3);
        MPI_Type_free(&fields);
        MPI_Type_free(&particle);
    }
    measure("fresh-type", fresh_type, 32, 1);
}

/* ---- collectives ---- */

static void blocks_arrived(int count, int blocks, const char *what) {
    arrived(count, what);
    arrived(blocks * count, what);
}

static void summed(int index, int ranks, const char *what) { require(in[index] == stamp * ranks, what); }

/* Lays out n doubles for each rank, for the calls that take counts and offsets. */
static int spread(int n) {
    for (int r = 0; r < size; r++) counts[r] = n, offsets[r] = r * n;
    return n;
}

static int next_root(void) { return (long)stamp % size; }

static void allreduce(int bytes) {
    int n = fill(bytes, 1);
    MPI_Allreduce(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD);
    summed(n - 1, size, "Allreduce");
}

static void converged(int unused) {
    int flag = rank == 1;
    (void)unused;
    MPI_Allreduce(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_LOR, WORLD);
    require(flag, "LOR");
}

static void maxloc(int unused) {
    struct { double value; int at; } mine = {rank, rank}, best;
    (void)unused;
    MPI_Allreduce(&mine, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    require(best.at == size - 1, "MAXLOC");
}

static void keep_largest(void *a, void *b, int *count, MPI_Datatype *type) {
    double *x = a, *y = b;
    (void)type;
    for (int i = 0; i < *count; i++) y[i] = x[i] > y[i] ? x[i] : y[i];
}

static void user_op(int bytes) {
    int n = fill(bytes, 1);
    MPI_Allreduce(out, in, n, MPI_DOUBLE, largest, WORLD);
    arrived(n, "a user's operation");
}

static void reduce(int bytes) {
    int n = fill(bytes, 1), root = next_root();
    MPI_Reduce(out, in, n, MPI_DOUBLE, MPI_SUM, root, WORLD);
    if (rank == root) summed(n - 1, size, "Reduce");
}

static void bcast(int bytes) {
    int n = fill(bytes, 1), root = next_root();
    MPI_Bcast(rank == root ? out : in, n, MPI_DOUBLE, root, WORLD);
    if (rank != root) arrived(n, "Bcast");
}

static void allgather(int bytes) {
    int n = fill(bytes, 1);
    MPI_Allgather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD);
    blocks_arrived(n, size, "Allgather");
}

static void allgatherv(int bytes) {
    int n = spread(fill(bytes, 1));
    MPI_Allgatherv(out, n, MPI_DOUBLE, in, counts, offsets, MPI_DOUBLE, WORLD);
    blocks_arrived(n, size, "Allgatherv");
}

static void gather(int bytes) {
    int n = fill(bytes, 1), root = next_root();
    MPI_Gather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, root, WORLD);
    if (rank == root) blocks_arrived(n, size, "Gather");
}

static void scatterv(int bytes) {
    int n = spread(fill(bytes, size));
    MPI_Scatterv(out, counts, offsets, MPI_DOUBLE, in, n, MPI_DOUBLE, next_root(), WORLD);
    arrived(n, "Scatterv");
}

static void alltoallv(int bytes) {
    int n = spread(fill(bytes, size));
    MPI_Alltoallv(out, counts, offsets, MPI_DOUBLE, in, counts, offsets, MPI_DOUBLE, WORLD);
    blocks_arrived(n, size, "Alltoallv");
}

static void reduce_scatter(int bytes) {
    int n = fill(bytes, size);
    MPI_Reduce_scatter_block(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD);
    summed(n - 1, size, "Reduce_scatter_block");
}

static void scan(int bytes) {
    int n = fill(bytes, 1);
    MPI_Scan(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD);
    summed(n - 1, rank + 1, "Scan");
}

static void neighbors(int bytes) {
    int n = fill(bytes, 2);
    MPI_Neighbor_alltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, ring);
    blocks_arrived(n, 2, "Neighbor_alltoall");
}

static void collectives(void) {
    measure("allreduce", allreduce, 128, 1);
    measure("allreduce", allreduce, 65536, 1);
    measure("allreduce-lor", converged, 0, 1);
    measure("allreduce-maxloc", maxloc, 0, 1);
    MPI_Op_create(keep_largest, 1, &largest);
    measure("allreduce-user", user_op, 32, 1);
    MPI_Op_free(&largest);
    measure("bcast", bcast, 256, 1);
    measure("bcast", bcast, 65536, 1);
    for (int bytes = 8; bytes <= 32768; bytes *= 4096) {
        measure("reduce", reduce, bytes, 1);
        measure("allgather", allgather, bytes, 1);
        measure("gather", gather, bytes, 1);
        measure("alltoallv", alltoallv, bytes, 1);
    }
    measure("allgatherv", allgatherv, 1024, 1);
    measure("scatterv", scatterv, 1024, 1);
    measure("reduce-scatter", reduce_scatter, 16384, 1);
    measure("scan", scan, 8, 1);
    measure("neighbor-alltoall", neighbors, 512, 1);
}

/* ---- nonblocking ---- */

static void iallreduce(int bytes) {
    int n = fill(bytes, 1);
    MPI_Iallreduce(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD, &held[0]);
    MPI_Wait(&held[0], MPI_STATUS_IGNORE);
    summed(n - 1, size, "Iallreduce");
}

static void allreduce_persistent(int bytes) {
    int n = fill(bytes, 1);
    MPI_Start(&held[0]);
    MPI_Wait(&held[0], MPI_STATUS_IGNORE);
    summed(n - 1, size, "Allreduce_init");
}

static void ialltoall(int bytes) {
    int n = fill(bytes, size);
    MPI_Ialltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD, &held[0]);
    MPI_Wait(&held[0], MPI_STATUS_IGNORE);
    blocks_arrived(n, size, "Ialltoall");
}

/* A sparse exchange, where nobody knows who will write: synchronous sends, then a non-blocking barrier. */
static void discovery(int bytes) {
    int n = fill(bytes, 1), tag = (long)stamp % 2, sent = 0, done = 0, found;
    MPI_Status status;
    MPI_Issend(out, n, MPI_DOUBLE, right, tag, WORLD, &held[0]);
    while (!done) {
        MPI_Iprobe(MPI_ANY_SOURCE, tag, WORLD, &found, &status);
        if (found) MPI_Recv(in, n, MPI_DOUBLE, status.MPI_SOURCE, tag, WORLD, MPI_STATUS_IGNORE);
        MPI_Test(&held[0], sent ? &done : &found, MPI_STATUS_IGNORE);
        if (!sent && found) {
            sent = 1;
            MPI_Ibarrier(WORLD, &held[0]);
        }
    }
    arrived(n, "discovery");
}

static void nonblocking(void) {
    measure("iallreduce", iallreduce, 16, 1);
    measure("iallreduce", iallreduce, 262144, 1);
    MPI_Allreduce_init(out, in, 2, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &held[0]);
    measure("allreduce-persistent", allreduce_persistent, 16, 1);
    MPI_Request_free(&held[0]);
    measure("ialltoall", ialltoall, 2048, 1);
    measure("discovery", discovery, 64, 1);
}

/* ---- objects ---- */

static int key;

/* What a library does on being handed a communicator. */
static void attribute(int unused) {
    void *value;
    int found, same;
    (void)unused;
    MPI_Comm_get_attr(ring, key, &value, &found);
    MPI_Comm_compare(ring, ring, &same);
    require(found && value == &key && same == MPI_IDENT, "Comm_get_attr");
}

static void use_and_free(MPI_Comm made) {
    int one = 1, members;
    MPI_Allreduce(&one, &members, 1, MPI_INT, MPI_SUM, made);
    require(members == size, "a new communicator");
    MPI_Comm_free(&made);
}

static void duplicate(int unused) {
    MPI_Comm made;
    (void)unused;
    MPI_Comm_dup(WORLD, &made);
    use_and_free(made);
}

static void split(int colour) {
    MPI_Comm made;
    MPI_Comm_split(WORLD, colour, -rank, &made);
    use_and_free(made);
}

static void objects(void) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(ring, key, &key);
    measure("attribute", attribute, 0, 1);
    measure("comm-dup", duplicate, 0, 1);
    measure("comm-split", split, 0, 1);
}

/* ---- windows ---- */

static double *exposed;

static void fenced(int bytes) {
    int n = fill(bytes, 1);
    MPI_Put(out, n, MPI_DOUBLE, right, 0, n, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
    require(exposed[n - 1] == stamp, "Win_fence");
    MPI_Win_fence(0, window);
}

static void locked(int bytes) {
    int n = fill(bytes, 1);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, window);
    MPI_Put(out, n, MPI_DOUBLE, right, 0, n, MPI_DOUBLE, window);
    MPI_Win_flush(right, window);
    MPI_Get(in, n, MPI_DOUBLE, right, 0, n, MPI_DOUBLE, window);
    MPI_Win_unlock(right, window);
    arrived(n, "Win_lock");
}

static void accumulate(int bytes) {
    int n = fill(bytes, 1);
    MPI_Accumulate(out, n, MPI_DOUBLE, right, 0, n, MPI_DOUBLE, MPI_MAX, window);
    MPI_Get_accumulate(NULL, 0, MPI_DOUBLE, in, 1, MPI_DOUBLE, right, n - 1, 1, MPI_DOUBLE, MPI_NO_OP, window);
    MPI_Win_flush(right, window);
    arrived(1, "Accumulate");
}

static void time_window(const char *fence, const char *lock, const char *sum) {
    MPI_Win_fence(0, window);
    measure(fence, fenced, 512, 1);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    measure(lock, locked, 512, 1);
    MPI_Win_lock_all(0, window);
    measure(sum, accumulate, 8192, 1);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void windows(void) {
    MPI_Win_allocate(8192, 8, MPI_INFO_NULL, WORLD, &exposed, &window);
    memset(exposed, 0, 8192);
    time_window("fence", "lock", "accumulate");
    exposed = calloc(1, 8192);
    MPI_Win_create(exposed, 8192, 8, MPI_INFO_NULL, WORLD, &window);
    time_window("fence-own-memory", "lock-own-memory", "accumulate-own-memory");
}

int main(int argc, char **argv) {
    start(argc, argv);
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    out = memset(malloc(8 * LARGEST), 0, 8 * LARGEST);
    in = memset(malloc(8 * LARGEST), 0, 8 * LARGEST);
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    if (wanted("messages")) messages();
    if (wanted("types")) types();
    if (wanted("collectives")) collectives();
    if (wanted("nonblocking")) nonblocking();
    if (wanted("objects")) objects();
    if (wanted("window")) windows();
    return finish();
}
