/* One-sided calls. A row's number is bytes, and its suffix names the window's memory: none for Win_allocate. */
#include <stddef.h>

enum { EXPOSED_VALUES = 12500, RMA_BURST = 100 };

/* What each rank exposes. Every row starts with a counter of 0 and values of 1. */
typedef struct {
    long counter;
    double values[EXPOSED_VALUES];
} Exposed;

static Exposed *exposed;
static MPI_Win window;
static MPI_Aint *bases; /* each rank's displacement of its Exposed: 0, except in a dynamic window */
static const char *suffix;
static MPI_Group origins, targets;
static MPI_Datatype every_other;

/* A step that writes says what it has left in this rank's values[watched], which is checked after the row. */
static int watched;
static double expected;
static long counted; /* the counter of the rank on the right */

static MPI_Aint value_at(int target, int i) { return bases[target] + offsetof(Exposed, values) + 8 * i; }

static void expect(int index, double value) { watched = index, expected = value; }

static void put_values(int bytes) {
    int n = fill(bytes);
    MPI_Put(out, n, MPI_DOUBLE, right, value_at(right, 0), n, MPI_DOUBLE, window);
    expect(n - 1, stamp);
}

static void post_start(int bytes) {
    MPI_Win_post(origins, 0, window);
    MPI_Win_start(targets, 0, window);
    put_values(bytes);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    require(exposed->values[watched] == stamp, "Win_wait");
}

static void shared_lock(int bytes) {
    int n = bytes / 8;
    in[n - 1] = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, window);
    MPI_Get(in, n, MPI_DOUBLE, right, value_at(right, 0), n, MPI_DOUBLE, window);
    MPI_Win_unlock(right, window);
    require(in[n - 1] == 1, "a shared lock");
}

STEP(contended_lock) {
    double value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_DOUBLE, 0, value_at(0, 0), 1, MPI_DOUBLE, window);
    MPI_Win_flush(0, window);
    value++;
    MPI_Put(&value, 1, MPI_DOUBLE, 0, value_at(0, 0), 1, MPI_DOUBLE, window);
    MPI_Win_unlock(0, window);
    if (rank == 0) expect(0, expected + size);
}

/* ---- steps that run under Win_lock_all ---- */

static void put_burst(int bytes) {
    int n = bytes / 8, all = fill(RMA_BURST * bytes);
    for (int i = 0; i < all; i += n) MPI_Put(out + i, n, MPI_DOUBLE, right, value_at(right, i), n, MPI_DOUBLE, window);
    MPI_Win_flush(right, window);
    expect(all - 1, stamp);
}

static void get_burst(int bytes) {
    int n = bytes / 8, all = RMA_BURST * n;
    in[all - 1] = 0;
    for (int i = 0; i < all; i += n) MPI_Get(in + i, n, MPI_DOUBLE, right, value_at(right, i), n, MPI_DOUBLE, window);
    MPI_Win_flush(right, window);
    require(in[all - 1] == 1, "Get");
}

static void put_strided(int bytes) {
    int n = fill(bytes);
    MPI_Put(out, n, MPI_DOUBLE, right, value_at(right, 0), 1, every_other, window);
    MPI_Win_flush(right, window);
    expect(2 * (n - 1), stamp);
}

static void with_requests(int bytes) {
    int n = fill(bytes);
    MPI_Request both[2];
    in[n - 1] = 0;
    MPI_Rput(out, n, MPI_DOUBLE, right, value_at(right, 0), n, MPI_DOUBLE, window, &both[0]);
    MPI_Rget(in, n, MPI_DOUBLE, right, value_at(right, n), n, MPI_DOUBLE, window, &both[1]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    MPI_Win_flush(right, window);
    require(in[n - 1] == 1, "Rget");
    expect(n - 1, stamp);
}

STEP(fetch_and_add) {
    long one = 1, before;
    MPI_Fetch_and_op(&one, &before, MPI_LONG, right, bases[right], MPI_SUM, window);
    MPI_Win_flush(right, window);
    require(before == counted++, "Fetch_and_op");
}

STEP(compare_and_swap) {
    long next = counted + 1, before;
    MPI_Compare_and_swap(&next, &counted, &before, MPI_LONG, right, bases[right], window);
    MPI_Win_flush(right, window);
    require(before == counted++, "Compare_and_swap");
}

static void accumulate(int bytes, MPI_Op op) {
    int n = fill(bytes);
    out[n - 1] = -stamp;
    MPI_Accumulate(out, n, MPI_DOUBLE, right, value_at(right, 0), n, MPI_DOUBLE, op, window);
    MPI_Win_flush(right, window);
    expect(n - 1, op == MPI_SUM ? expected - stamp : -stamp);
}

static void accumulate_sum(int bytes) { accumulate(bytes, MPI_SUM); }
static void accumulate_min(int bytes) { accumulate(bytes, MPI_MIN); }

/* ---- rows ---- */

enum { OWN_EPOCHS, LOCK_ALL };

static void time_rma(const char *name, int epoch, void (*step)(int), int bytes, int per) {
    char row[64];
    snprintf(row, sizeof row, "%s%s", name, suffix);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    exposed->counter = counted = 0;
    for (int i = 0; i < EXPOSED_VALUES; i++) exposed->values[i] = 1;
    MPI_Win_unlock(rank, window);
    expect(0, 1);
    MPI_Barrier(WORLD);

    if (epoch == LOCK_ALL) MPI_Win_lock_all(0, window);
    MPI_Barrier(WORLD); /* a lock may need its target's progress, which stops while that waits for its turn */
    measure(row, step, bytes, per);
    if (epoch == LOCK_ALL) MPI_Win_unlock_all(window);

    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    require(exposed->values[watched] == expected, row);
    MPI_Win_unlock(rank, window);
}

static void allocated_window(void) {
    suffix = "";
    MPI_Win_allocate(sizeof *exposed, 1, MPI_INFO_NULL, WORLD, &exposed, &window);
    time_rma("pscw", OWN_EPOCHS, post_start, 1000, 1);
    time_rma("shared-lock", OWN_EPOCHS, shared_lock, 24, 1);
    time_rma("contended-lock", OWN_EPOCHS, contended_lock, 8, 1);
    time_rma("put-burst", LOCK_ALL, put_burst, 24, RMA_BURST);
    time_rma("get-burst", LOCK_ALL, get_burst, 1000, RMA_BURST);
    time_rma("put-strided", LOCK_ALL, put_strided, 3000, 1);
    time_rma("rput-rget", LOCK_ALL, with_requests, 1000, 1);
    time_rma("compare-swap", LOCK_ALL, compare_and_swap, 8, 1);
    time_rma("sum", LOCK_ALL, accumulate_sum, 24, 1);
    time_rma("sum", LOCK_ALL, accumulate_sum, 100000, 1);
    time_rma("min", LOCK_ALL, accumulate_min, 24, 1);
    time_rma("min", LOCK_ALL, accumulate_min, 50000, 1);
    MPI_Win_free(&window);
}

static void created_window(const char *row_suffix, void *memory) {
    suffix = row_suffix, exposed = memory;
    MPI_Win_create(exposed, sizeof *exposed, 1, MPI_INFO_NULL, WORLD, &window);
    time_rma("pscw", OWN_EPOCHS, post_start, 1000, 1);
    time_rma("put-burst", LOCK_ALL, put_burst, 24, RMA_BURST);
    time_rma("fetch-op", LOCK_ALL, fetch_and_add, 8, 1);
    time_rma("sum", LOCK_ALL, accumulate_sum, 100000, 1);
    MPI_Win_free(&window);
}

static void dynamic_window(void *memory) {
    MPI_Aint base;
    suffix = "-dynamic", exposed = memory;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, exposed, sizeof *exposed);
    MPI_Get_address(exposed, &base);
    MPI_Allgather(&base, 1, MPI_AINT, bases, 1, MPI_AINT, WORLD);
    time_rma("get-burst", LOCK_ALL, get_burst, 24, RMA_BURST);
    time_rma("compare-swap", LOCK_ALL, compare_and_swap, 8, 1);
    MPI_Barrier(WORLD);
    MPI_Win_detach(window, exposed);
    MPI_Win_free(&window);
}

static void create_and_free(int bytes) {
    void *base;
    int found;
    MPI_Win_create(in, bytes, 8, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_get_attr(window, MPI_WIN_BASE, &base, &found);
    MPI_Win_free(&window);
    require(found && base == in, "Win_create");
}

static void windows(void) {
    void *plain = malloc(sizeof *exposed), *special = alloc_mem(sizeof *exposed);
    MPI_Group all;
    memset(out, 0, LARGEST); /* earlier tests may leave denormals, which add slowly */
    bases = calloc(size, sizeof *bases);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &left, &origins);
    MPI_Group_incl(all, 1, &right, &targets);
    MPI_Type_vector(3000 / 8, 1, 2, MPI_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);

    allocated_window();
    created_window("-malloc", plain);
    created_window("-alloc-mem", special);
    dynamic_window(plain);
    measure("win-create", create_and_free, 50000, 1);

    MPI_Type_free(&every_other);
    MPI_Group_free(&all), MPI_Group_free(&origins), MPI_Group_free(&targets);
    MPI_Free_mem(special);
    free(plain), free(bases);
}
