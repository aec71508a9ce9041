/* waits NAME: more ways to wait, for ever and not. Rank 0 prints "finished" at the end. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
enum { FLOOD = 600000, PAUSE_MS = 3000 };

static int rank, size, peer, word;
static char large[4 << 20];

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static void compute(double seconds) {
    for (double end = now() + seconds; now() < end;) {}
}

static void send_to(int to) { MPI_Send(&rank, 1, MPI_INT, to, 7, WORLD); }
static void receive_from(int from) { MPI_Recv(&word, 1, MPI_INT, from, 7, WORLD, MPI_STATUS_IGNORE); }

/* Incorrect programs. */

static void probe(void) {
    MPI_Send(&rank, 1, MPI_INT, peer, 8, WORLD);
    MPI_Probe(peer, 9, WORLD, MPI_STATUS_IGNORE);
}

static void persistent(void) {
    MPI_Request request;
    MPI_Recv_init(&word, 1, MPI_INT, peer, 7, WORLD, &request);
    send_to(peer);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* persistent */
    }
}

static void waitany(void) {
    MPI_Request requests[2];
    int words[2], which;
    if (rank != 0) return;
    for (int i = 0; i < 2; i++) MPI_Irecv(&words[i], 1, MPI_INT, i + 1, 7, WORLD, &requests[i]);
    MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
}

static void ibarrier(void) {
    MPI_Request request;
    if (rank == size - 1) receive_from(0);
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* ibarrier */
}

static void reduce(void) {
    if (rank < size - 2) MPI_Reduce(&rank, &word, 1, MPI_INT, MPI_SUM, 0, WORLD);
    else receive_from(0);
}

static void split(void) {
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Comm_set_name(half, "odd\033[2J\n");
    if (rank % 2) MPI_Recv(&word, 1, MPI_INT, 1 - rank / 2, 7, half, MPI_STATUS_IGNORE);
}

/* The ends of a line stay away. That stops only the rank beside each. */
static void halo(void) {
    MPI_Comm line;
    int beside[2];
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    MPI_Comm_set_name(line, "line");
    if (rank == 0 || rank == size - 1) receive_from(peer);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, beside, 1, MPI_INT, line);
}

static void ring(void) { receive_from((rank + 1) % size); }

/* Rank 0 waits first for rank 2, which never calls again, and also for rank 1, which waits for it. */
static void waitall(void) {
    MPI_Request requests[2];
    int words[2];
    for (int i = 0; i < 3; i++) { /* so that the links are there */
        for (int other = 1; rank == 0 && other < size; other++) receive_from(other), send_to(other);
        if (rank != 0) send_to(0), receive_from(0);
    }
    if (rank == 2) for (;;) pause();
    if (rank == 1) receive_from(0);
    for (int i = 0; i < 2; i++) MPI_Irecv(&words[i], 1, MPI_INT, 2 - i, 7, WORLD, &requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void sendrecv(void) {
    if (rank == 2) for (;;) pause();
    if (rank == 1) receive_from(0);
    MPI_Sendrecv(large, sizeof large, MPI_BYTE, 2, 7, &word, 1, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE);
}

static void unreceived(void) {
    MPI_Request request;
    if (rank != 0) return;
    MPI_Isend(large, sizeof large, MPI_BYTE, 1, 7, WORLD, &request);
    MPI_Request_free(&request);
}

static void detach(void) {
    void *buffer;
    int length;
    MPI_Buffer_attach(large, sizeof large);
    MPI_Bsend(calloc(1, 1 << 20), 1 << 20, MPI_BYTE, peer, 7, WORLD);
    MPI_Buffer_detach(&buffer, &length);
}

/* Correct programs. */

static void computes(void) {
    if (rank == 0) compute(PAUSE_MS / 1e3);
    MPI_Barrier(WORLD);
}

static void sleeps(void) {
    if (rank == 0) usleep(PAUSE_MS * 1000);
    MPI_Barrier(WORLD);
}

/* Rank 0 looks for the answer between pieces of work, and asks for it only after the last. */
static void polls(void) {
    MPI_Request request;
    int done;
    if (rank == 1) {
        receive_from(0);
        send_to(0);
        return;
    }
    MPI_Irecv(&word, 1, MPI_INT, 1, 7, WORLD, &request);
    for (int i = 0; i < PAUSE_MS; i++) {
        compute(1e-3);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    send_to(1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 0 waits for either of two ranks: one waits for it, and the other is slow. */
static void slow_alternative(void) {
    MPI_Request requests[2];
    int words[2], which;
    if (rank == 1) receive_from(0);
    if (rank == 2) usleep(PAUSE_MS * 1000);
    if (rank != 0) {
        send_to(0);
        return;
    }
    for (int i = 0; i < 2; i++) MPI_Irecv(&words[i], 1, MPI_INT, i + 1, 7, WORLD, &requests[i]);
    MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
    send_to(1);
    MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
}

/* Rank 0 has begun the barrier, and sleeps before it sends what rank 1 needs to begin it. */
static void slow_ibarrier(void) {
    MPI_Request request;
    if (rank == 1) receive_from(0);
    MPI_Ibarrier(WORLD, &request);
    if (rank == 0) {
        usleep(PAUSE_MS * 1000);
        send_to(1);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 0 gives up its polling, and sleeps before it sends. */
static void polled(void) {
    int found;
    if (rank == 1) {
        receive_from(0);
        return;
    }
    for (double end = now() + 0.7; now() < end;) MPI_Iprobe(1, 7, WORLD, &found, MPI_STATUS_IGNORE);
    usleep(PAUSE_MS * 1000);
    send_to(1);
}

/* Rank 2 is late for MPI_Init, and the link to it is full. Until it comes, rank 1 can't pass on a piece, nor take the root's next. */
static void late_start(void) {
    MPI_Request request;
    for (int i = 0; i < 10000; i++) {
        if (rank == 2) receive_from(1);
        if (rank != 1) continue;
        MPI_Isend(&rank, 1, MPI_INT, 2, 7, WORLD, &request);
        MPI_Request_free(&request);
    }
    MPI_Ibcast(large, sizeof large, MPI_BYTE, 0, WORLD, &request);
    if (rank == 1) receive_from(0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0) send_to(1);
}

static void *send_late(void *unused) {
    usleep(PAUSE_MS * 1000);
    send_to(peer);
    return unused;
}

static void late_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    receive_from(peer);
    pthread_join(thread, NULL);
}

static void flood(void) {
    for (int i = 0; i < FLOOD; i++) MPI_Send(&i, 1, MPI_INT, peer, 7, WORLD); /* flood */
    for (int i = 0; i < FLOOD; i++) {
        receive_from(peer);
        if (word != i) MPI_Abort(WORLD, 3);
    }
}

static void flood_requests(void) {
    enum { COUNT = FLOOD / 4 };
    static MPI_Request requests[COUNT];
    for (int i = 0; i < COUNT; i++) MPI_Isend(&rank, 1, MPI_INT, peer, 7, WORLD, &requests[i]);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE); /* requests */
    for (int i = 0; i < COUNT; i++) receive_from(peer);
}

static void *run_flood(void *unused) {
    flood();
    return unused;
}

static void flood_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_flood, NULL);
    pthread_join(thread, NULL);
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    {"probe", probe}, {"persistent", persistent}, {"waitany", waitany}, {"ibarrier", ibarrier}, {"reduce", reduce},
    {"split", split}, {"ring", ring}, {"ring-thread", ring}, {"computes", computes}, {"sleeps", sleeps}, {"polls", polls},
    {"slow-alternative", slow_alternative}, {"slow-ibarrier", slow_ibarrier}, {"late-thread", late_thread},
    {"unreceived", unreceived}, {"detach", detach}, {"waitall", waitall}, {"sendrecv", sendrecv}, {"polled", polled}, {"late-start", late_start},
    {"halo", halo}, {"flood", flood}, {"flood-thread", flood_thread}, {"flood-requests", flood_requests},
};

int main(int argc, char **argv) {
    int provided;
    if (argc != 2) return 2;
    if (!strcmp(argv[1], "late-start") && !strcmp(getenv("PMI_RANK"), "2")) usleep(PAUSE_MS * 1000);
    MPI_Init_thread(&argc, &argv, strstr(argv[1], "thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    peer = rank ^ 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name)) continue;
        cases[i].run();
        MPI_Finalize();
        if (rank == 0) puts("finished");
        return 0;
    }
    return 2;
}
