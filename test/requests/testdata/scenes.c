/* Correct programs on two ranks that press on requests, each chosen by its name. */
#include "../../capi/testdata/check.h"

#include <unistd.h>

enum { MIB = 1 << 20 };

static int other;
static const char *variant;

#define IS(name) (!strcmp(variant, name))

static long mib(const char *key)
{
	char line[256];
	long kib = -1;
	FILE *status = fopen("/proc/self/status", "r");

	while (fgets(line, sizeof line, status))
		if (!strncmp(line, key, strlen(key)))
			kib = atol(line + strlen(key));
	fclose(status);
	CHECK(kib >= 0);
	return kib >> 10;
}

/* The receive of an exchange completes while the rank waits for a later one. */
static void exchange(void)
{
	for (int round = 0; round < 300; round++) {
		int in = round, later;
		MPI_Request both;

		if (round % 2)
			MPI_Isendrecv_replace(&in, 1, MPI_INT, other, 1, other, 1, WORLD, &both);
		else
			MPI_Isendrecv(&round, 1, MPI_INT, other, 1, &in, 1, MPI_INT, other, 1, WORLD, &both);
		MPI_Send(&round, 1, MPI_INT, other, 2, WORLD);
		MPI_Recv(&later, 1, MPI_INT, other, 2, WORLD, MPI_STATUS_IGNORE);
		MPI_Wait(&both, MPI_STATUS_IGNORE);
		CHECK(in == round && later == round);
	}
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
	for (int i = 0; i < *count; i++)
		((int *)inout)[i] += ((int *)in)[i];
}

/* One call of a loop that asks whether rank 1's part of the reduction is over. */
static int ask(int over, MPI_Comm side, MPI_File file, MPI_Request complete)
{
	MPI_Offset length;
	int flag;

	if (IS("allreduce")) {
		MPI_Allreduce(MPI_IN_PLACE, &over, 1, MPI_INT, MPI_MAX, side);
		return over;
	}
	if (IS("bcast")) {
		MPI_Bcast(&over, 1, MPI_INT, 1, side);
		return over;
	}
	if (rank == 1) {
		if (over)
			MPI_File_write_at(file, 0, &over, 1, MPI_INT, MPI_STATUS_IGNORE);
		return over;
	}
	if (IS("read")) {
		MPI_File_read_at(file, 0, &over, 1, MPI_INT, MPI_STATUS_IGNORE);
		return over;
	}
	if (IS("size")) {
		MPI_File_get_size(file, &length);
		return length > 0;
	}
	if (IS("probe"))
		MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
	else
		MPI_Request_get_status(complete, &flag, MPI_STATUS_IGNORE);
	CHECK(flag);
	FILE *plain = fopen("flag", "r");
	over = fgetc(plain) != EOF;
	fclose(plain);
	return over;
}

/* Rank 0 loops on calls that never wait, and only its own thread may run its part of a reduction. */
static void loop(void)
{
	enum { COUNT = 1 << 18 };
	static int sums[COUNT];
	MPI_Request reduction, complete;
	MPI_Comm side;
	MPI_File file;
	MPI_Op op;

	MPI_Comm_dup(WORLD, &side);
	MPI_File_open(WORLD, "flag", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &complete);
	MPI_Op_create(add, 1, &op);
	for (int warm = 0; warm < 20; warm++)
		MPI_Barrier(side);
	sums[COUNT - 1] = 1;
	MPI_Iallreduce(MPI_IN_PLACE, sums, COUNT, MPI_INT, op, WORLD, &reduction);
	for (int over = 0; !over; over = ask(over, side, file, complete))
		if (rank == 1)
			MPI_Test(&reduction, &over, MPI_STATUS_IGNORE);
		else
			usleep(1000); /* it computes, so its peer is always there first */
	MPI_Wait(&reduction, MPI_STATUS_IGNORE);
	CHECK(sums[COUNT - 1] == 2);
	MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
	MPI_Wait(&complete, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

/* The library may need one copy of a message during a call, and none afterwards. */
static void copies(void)
{
	enum { SIZE = 96, BYTES = SIZE * MIB, SLACK = 32 };
	char *data = memset(malloc(BYTES), 1 + rank, BYTES);
	MPI_Request request;

	if (IS("attached"))
		MPI_Buffer_attach(memset(malloc(BYTES + MPI_BSEND_OVERHEAD), 1, BYTES + MPI_BSEND_OVERHEAD), BYTES + MPI_BSEND_OVERHEAD);
	else if (IS("automatic"))
		MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
	long before = mib("VmRSS:");
	for (int round = 0; round < 3; round++) {
		if (IS("replace")) {
			MPI_Sendrecv_replace(data, BYTES, MPI_CHAR, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE);
		} else if (IS("ireplace")) {
			MPI_Isendrecv_replace(data, BYTES, MPI_CHAR, other, 0, other, 0, WORLD, &request);
			MPI_Wait(&request, MPI_STATUS_IGNORE);
		} else {
			MPI_Bsend(data, BYTES, MPI_CHAR, other, 0, WORLD);
			MPI_Recv(data, BYTES, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
			MPI_Buffer_flush();
		}
	}
	CHECK(data[0] == 1 + other && !memcmp(data, data + 1, BYTES - 1));
	CHECK(mib("VmHWM:") - before < (IS("attached") ? 0 : SIZE) + SLACK);
	CHECK(mib("VmRSS:") - before < SLACK);
}

/* Nor do the copies of many shorter messages stay, but for the 32 MiB that the library keeps for its next calls. */
static void pieces(void)
{
	enum { SIZE = 128, EACH = 64 << 10, COUNT = SIZE * (MIB / EACH), ROOM = COUNT * (EACH + MPI_BSEND_OVERHEAD), SLACK = 96 };
	static MPI_Request requests[COUNT];
	char (*data)[EACH] = memset(malloc(SIZE * MIB), 1 + rank, SIZE * MIB);

	if (IS("attached"))
		MPI_Buffer_attach(memset(malloc(ROOM), 1, ROOM), ROOM);
	else if (IS("automatic"))
		MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
	long before = mib("VmRSS:");
	if (IS("partitioned")) { /* The one partition ends inside the receiver's one element, which has a gap. */
		MPI_Datatype gapped;

		MPI_Type_vector(2, SIZE / 2 * MIB - 1, SIZE / 2 * MIB, MPI_CHAR, &gapped);
		MPI_Type_commit(&gapped);
		if (rank == 0)
			MPI_Psend_init(data, 1, SIZE * MIB - 3, MPI_CHAR, 1, 0, WORLD, MPI_INFO_NULL, requests);
		else
			MPI_Precv_init(data, 1, 1, gapped, 0, 0, WORLD, MPI_INFO_NULL, requests);
		MPI_Start(requests);
		if (rank == 0)
			MPI_Pready(0, requests[0]);
		MPI_Wait(requests, MPI_STATUS_IGNORE);
		MPI_Request_free(requests);
		CHECK(data[COUNT - 1][0] == 1);
	} else if (IS("reductions")) {
		enum { GROUP = 8 };

		for (int i = 0; i < COUNT / GROUP; i++)
			MPI_Iallreduce(MPI_IN_PLACE, data[i * GROUP], GROUP * EACH, MPI_INT8_T, MPI_SUM, WORLD, &requests[i]);
		MPI_Waitall(COUNT / GROUP, requests, MPI_STATUSES_IGNORE);
		CHECK(data[0][0] == 3 && !memcmp(data, &data[0][1], SIZE * MIB - 1));
		CHECK(mib("VmRSS:") - before < SLACK / 2);
	} else {
		for (int i = 0; i < COUNT; i++)
			MPI_Bsend(data[i], EACH, MPI_CHAR, other, 0, WORLD);
		MPI_Barrier(WORLD);
		for (int i = 0; i < COUNT; i++)
			MPI_Recv(data[i], EACH, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Buffer_flush();
		CHECK(data[0][0] == 1 + other && !memcmp(data, &data[0][1], SIZE * MIB - 1));
	}
	CHECK(mib("VmHWM:") - before < (IS("attached") ? 0 : SIZE) + SLACK);
	CHECK(mib("VmRSS:") - before < SLACK);
}

/* Every call on a long array gives each request once, with its own status. */
static void arrays(void)
{
	enum { COUNT = 20000 };
	static MPI_Request requests[2 * COUNT];
	static MPI_Status statuses[2 * COUNT];
	static int out[COUNT], in[COUNT], indices[2 * COUNT], seen[2 * COUNT];

	for (int i = 0; i < COUNT; i++) {
		out[i] = i;
		MPI_Issend(&out[i], 1, MPI_INT, other, i, WORLD, &requests[i]);
	}
	for (int i = 0; i < COUNT; i++)
		MPI_Irecv(&in[i], 1, MPI_INT, other, MPI_ANY_TAG, WORLD, &requests[COUNT + i]);
	for (int left = 2 * COUNT, done, flag; left > 0; left -= done) {
		if (IS("waitsome")) {
			MPI_Waitsome(2 * COUNT, requests, &done, indices, statuses);
		} else if (IS("testsome")) {
			MPI_Testsome(2 * COUNT, requests, &done, indices, statuses);
		} else if (IS("waitany")) {
			done = 1, MPI_Waitany(2 * COUNT, requests, indices, statuses);
		} else {
			MPI_Testany(2 * COUNT, requests, indices, &flag, statuses);
			done = flag;
		}
		for (int k = 0; k < done; k++) {
			int i = indices[k];
			CHECK(requests[i] == MPI_REQUEST_NULL && !seen[i]++);
			CHECK(i < COUNT || (in[i - COUNT] == i - COUNT && statuses[k].MPI_TAG == i - COUNT));
		}
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {{"exchange", exchange}, {"loop", loop}, {"copies", copies}, {"pieces", pieces}, {"arrays", arrays}};

	start();
	other = 1 - rank, variant = argv[2];
	for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
		if (!strcmp(argv[1], scenes[i].name))
			scenes[i].play(), puts("played");
	return MPI_Finalize();
}
