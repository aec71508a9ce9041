/* Point-to-point calls. A row's number is bytes, or for a burst the count of messages. */

enum { LONGEST_BURST = 100, UNSENT_TAG = 999 };

static MPI_Request receives[LONGEST_BURST], sends[LONGEST_BURST];

/* ---- ping-pongs between the first and the last rank, with any way to send and to receive ---- */

typedef int Sender(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef void Receiver(int count);

static Sender *sender;
static Receiver *receiver;

/* Only rank 0 frees its request, since only it learns from a reply that its buffer is free again. */
static int send_and_free(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    if (rank != 0) return MPI_Send(data, count, type, to, tag, comm);
    MPI_Isend(data, count, type, to, tag, comm, sends);
    return MPI_Request_free(sends);
}

static void receive(int count) { MPI_Recv(in, count, MPI_DOUBLE, peer, 0, WORLD, MPI_STATUS_IGNORE); }

static void probe_and_receive(int count) {
    MPI_Status status;
    MPI_Probe(peer, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    receive(count);
}

static void poll_and_receive(int count) {
    MPI_Message message;
    for (int found = 0; !found;) MPI_Improbe(peer, 0, WORLD, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, count, MPI_DOUBLE, &message, receives);
    MPI_Wait(receives, MPI_STATUS_IGNORE);
}

static void ping_pong(int bytes) {
    int n = fill(bytes);
    if (peer < 0) return;
    if (rank == 0) sender(out, n, MPI_DOUBLE, peer, 0, WORLD);
    receiver(n);
    if (rank != 0) sender(out, n, MPI_DOUBLE, peer, 0, WORLD);
    arrived(n, "a ping-pong");
}

static void time_ping_pong(const char *name, Sender *s, Receiver *r, int bytes) {
    sender = s, receiver = r;
    measure(name, ping_pong, bytes, 2);
}

/* Only the reply is a ready send: the request tells the peer that its receive is posted. */
static void ready_reply(int bytes) {
    int n = fill(bytes);
    if (peer < 0) return;
    if (rank == 0) {
        MPI_Irecv(in, n, MPI_DOUBLE, peer, 0, WORLD, receives);
        MPI_Send(out, n, MPI_DOUBLE, peer, 0, WORLD);
        MPI_Wait(receives, MPI_STATUS_IGNORE);
    } else {
        receive(n);
        MPI_Rsend(out, n, MPI_DOUBLE, peer, 0, WORLD);
    }
    arrived(n, "Rsend");
}

/* ---- exchanges ---- */

static void shift(int bytes, int to, int from) {
    int n = fill(bytes);
    MPI_Request both[2];
    MPI_Irecv(in, n, MPI_DOUBLE, from, 0, WORLD, &both[0]);
    MPI_Isend(out, n, MPI_DOUBLE, to, 0, WORLD, &both[1]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    require((in[n - 1] == stamp) == (from != MPI_PROC_NULL), "an exchange");
}

static void exchange(int bytes) { shift(bytes, right, left); }
static void with_self(int bytes) { shift(bytes, rank, rank); }
static void with_nobody(int bytes) { shift(bytes, MPI_PROC_NULL, MPI_PROC_NULL); }

static void replace(int bytes) {
    int n = fill(bytes);
    out[n - 1] = stamp + rank;
    MPI_Sendrecv_replace(out, n, MPI_DOUBLE, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
    require(out[n - 1] == stamp + left, "Sendrecv_replace");
}

static void restart(int bytes) {
    int n = fill(bytes);
    MPI_Start(receives);
    MPI_Start(sends);
    MPI_Wait(sends, MPI_STATUS_IGNORE);
    MPI_Wait(receives, MPI_STATUS_IGNORE);
    arrived(n, "Start");
}

/* ---- bursts: message i has tag i and one double ---- */

static void send_burst(int n) {
    stamp++;
    for (int i = 0; i < n; i++) {
        out[i] = stamp + i;
        MPI_Isend(out + i, 1, MPI_DOUBLE, right, i, WORLD, &sends[i]);
    }
}

static void end_burst(int n) {
    MPI_Waitall(n, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < n; i++) require(in[i] == stamp + i, "a burst");
}

/* An empty message follows the burst and is received first, so that the whole burst is unexpected. */
static void receive_late(int n, int first, int step) {
    send_burst(n);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, right, n, NULL, 0, MPI_BYTE, left, n, WORLD, MPI_STATUS_IGNORE);
    for (int i = first; i >= 0 && i < n; i += step) MPI_Recv(in + i, 1, MPI_DOUBLE, left, i, WORLD, MPI_STATUS_IGNORE);
    end_burst(n);
}

static void unexpected(int n) { receive_late(n, 0, 1); }
static void unexpected_reversed(int n) { receive_late(n, n - 1, -1); }

static void wildcards(int n) {
    for (int i = 0; i < n; i++)
        MPI_Irecv(in + i, 1, MPI_DOUBLE, i & 1 ? MPI_ANY_SOURCE : left, i & 2 ? MPI_ANY_TAG : i, WORLD, &receives[i]);
    send_burst(n);
    MPI_Waitall(n, receives, MPI_STATUSES_IGNORE);
    end_burst(n);
}

static enum { WAITANY, TESTANY, WAITSOME, TESTSOME } completion;

static void complete_burst(int n) {
    int which[LONGEST_BURST], done = 1;
    for (int i = 0; i < n; i++) MPI_Irecv(in + i, 1, MPI_DOUBLE, left, i, WORLD, &receives[i]);
    send_burst(n);
    for (int pending = n; pending > 0; pending -= done) switch (completion) {
        case WAITANY: MPI_Waitany(n, receives, which, MPI_STATUS_IGNORE); break;
        case TESTANY: MPI_Testany(n, receives, which, &done, MPI_STATUS_IGNORE); break;
        case WAITSOME: MPI_Waitsome(n, receives, &done, which, MPI_STATUSES_IGNORE); break;
        case TESTSOME: MPI_Testsome(n, receives, &done, which, MPI_STATUSES_IGNORE); break;
        }
    end_burst(n);
}

static void time_completion(const char *name, int call, int n) {
    completion = call;
    measure(name, complete_burst, n, n);
}

/* ---- requests that no message completes ---- */

STEP(test_unmatched) {
    int done;
    MPI_Test(receives, &done, MPI_STATUS_IGNORE);
    require(done == (receives[0] == MPI_REQUEST_NULL), "Test");
}

STEP(get_status) {
    int done;
    MPI_Request_get_status(receives[0], &done, MPI_STATUS_IGNORE);
    require(!done, "Request_get_status");
}

static void post_unmatched(void) { MPI_Irecv(in, 1, MPI_DOUBLE, left, UNSENT_TAG, WORLD, receives); }

static void cancel_unmatched(void) {
    int cancelled;
    MPI_Status status;
    MPI_Cancel(receives);
    MPI_Wait(receives, &status);
    MPI_Test_cancelled(&status, &cancelled);
    require(cancelled, "Cancel");
}

STEP(cancel) { post_unmatched(), cancel_unmatched(); }

static void messages(void) {
    static char attached[4 * (1000 + MPI_BSEND_OVERHEAD)];
    void *detached;
    int bytes;
    time_ping_pong("ssend", MPI_Ssend, receive, 24);
    MPI_Buffer_attach(attached, sizeof attached);
    time_ping_pong("bsend", MPI_Bsend, receive, 1000);
    MPI_Buffer_detach(&detached, &bytes);
    measure("rsend", ready_reply, 1000, 2);
    time_ping_pong("request-free", send_and_free, receive, 24);
    time_ping_pong("probe", MPI_Send, probe_and_receive, 3000);
    time_ping_pong("improbe", MPI_Send, poll_and_receive, 24);
    time_ping_pong("ping-pong", MPI_Send, receive, 11000);
    time_ping_pong("ping-pong", MPI_Send, receive, 100000);
    time_ping_pong("ping-pong", MPI_Send, receive, LARGEST);
    measure("exchange", exchange, 3000, 1);
    measure("exchange", exchange, 50000, 1);
    measure("exchange", exchange, 300000, 1);

    double *plain_out = out, *plain_in = in;
    out = alloc_mem(300000), in = alloc_mem(300000);
    time_ping_pong("ping-pong-alloc-mem", MPI_Send, receive, 100000);
    measure("exchange-alloc-mem", exchange, 300000, 1);
    MPI_Free_mem(out), MPI_Free_mem(in);
    out = plain_out, in = plain_in;

    measure("replace", replace, 24, 1);
    measure("replace", replace, 100000, 1);
    measure("isend-self", with_self, 1000, 1);
    measure("proc-null", with_nobody, 24, 1);
    MPI_Recv_init(in, 3, MPI_DOUBLE, left, 0, WORLD, receives);
    MPI_Send_init(out, 3, MPI_DOUBLE, right, 0, WORLD, sends);
    measure("start", restart, 24, 1);
    MPI_Request_free(receives), MPI_Request_free(sends);

    measure("unexpected", unexpected, 100, 100);
    measure("unexpected-reversed", unexpected_reversed, 100, 100);
    measure("wildcards", wildcards, 20, 20);
    time_completion("waitany", WAITANY, 100);
    time_completion("testany", TESTANY, 2);
    time_completion("waitsome", WAITSOME, 10);
    time_completion("testsome", TESTSOME, 100);

    post_unmatched();
    measure("test-pending", test_unmatched, 0, 1);
    measure("get-status", get_status, 0, 1);
    cancel_unmatched();
    measure("test-null", test_unmatched, 0, 1);
    measure("cancel", cancel, 0, 1);
}
