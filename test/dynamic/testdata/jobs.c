/* Jobs that meet and part. The first argument is the role, and a spawned role follows its parent's. */
#include "../../capi/testdata/check.h"

#include <dirent.h>
#include <signal.h>
#include <unistd.h>

static char *self;

static MPI_Comm spawn(char **argv, int count)
{
	MPI_Comm children;
	MPI_Info info;

	MPI_Info_create(&info);
	if (getenv("CHILD_HOST"))
		MPI_Info_set(info, "host", getenv("CHILD_HOST"));
	MPI_Comm_spawn(getenv("CHILD") ?: self, argv, count, info, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
	MPI_Info_free(&info);
	return children;
}

static void await_file(const char *name)
{
	while (access(name, F_OK))
		usleep(2000);
}

static void count_others(MPI_Comm inter)
{
	int sum, others;

	MPI_Comm_remote_size(inter, &others);
	MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, inter);
	CHECK(sum == others);
}

static void wait_in_vain(MPI_Comm comm)
{
	MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
}

static int lines_with(const char *path, const char *word)
{
	char line[512];
	int count = 0;
	FILE *file = fopen(path, "r");

	while (fgets(line, sizeof line, file))
		count += strstr(line, word) != NULL;
	fclose(file);
	return count;
}

static int resources(void)
{
	int count = lines_with("/proc/self/maps", "memfd:highball");
	DIR *fds = opendir("/proc/self/fd");

	while (readdir(fds))
		count++;
	closedir(fds);
	return count;
}

/* Half of the communicators are only freed. What a job held goes when it ends, which takes a moment. */
static void many(int rounds)
{
	int before = 0;

	for (int round = 0; round < rounds; round++) {
		MPI_Comm children = spawn((char *[]){round % 2 ? "frees" : "disconnects", NULL}, 1);

		count_others(children);
		round % 2 ? MPI_Comm_free(&children) : MPI_Comm_disconnect(&children);
		if (round == 0)
			before = resources();
	}
	alarm(20);
	while (resources() > before)
		usleep(2000);
}

/* A window and a file on the processes of both jobs. */
static void share(MPI_Comm inter, int high)
{
	int me, n, *cell, value = -1;
	MPI_Comm all;
	MPI_Win window;
	MPI_File file;

	MPI_Intercomm_merge(inter, high, &all);
	MPI_Comm_rank(all, &me);
	MPI_Comm_size(all, &n);
	MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, all, &cell, &window);
	MPI_Win_fence(0, window);
	MPI_Put(&me, 1, MPI_INT, (me + 1) % n, 0, 1, MPI_INT, window);
	MPI_Win_fence(0, window);
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, n - 1 - me, 0, window);
	MPI_Fetch_and_op(NULL, &value, MPI_INT, n - 1 - me, 0, MPI_NO_OP, window);
	MPI_Win_unlock(n - 1 - me, window);
	CHECK(value == (2 * n - 2 - me) % n);
	MPI_Win_free(&window);

	MPI_File_open(all, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_ordered(file, &me, 1, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_sync(file);
	MPI_Barrier(all);
	MPI_File_read_at_all(file, sizeof me * (n - 1 - me), &value, 1, MPI_INT, MPI_STATUS_IGNORE);
	CHECK(value == n - 1 - me);
	MPI_File_close(&file);
	MPI_Comm_free(&all);
}

/* Both first ranks send all before they receive any. */
static void flood(MPI_Comm other)
{
	enum { MESSAGES = 100, LENGTH = 2000 };
	static int data[LENGTH];

	for (data[0] = 0; rank == 0 && data[0] < MESSAGES; data[0]++)
		MPI_Send(data, LENGTH, MPI_INT, 0, 0, other);
	for (int i = 0; rank == 0 && i < MESSAGES; i++) {
		MPI_Recv(data, LENGTH, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
		CHECK(data[0] == i);
	}
}

/* Requests that name a job which has finalized can be tested and cancelled, and fail if they are waited for. */
static void outwait(MPI_Comm other)
{
	enum { EARLY = 3, ALL = 6 };
	MPI_Request r[ALL + 1], doomed;
	MPI_Status statuses[ALL];
	int flag, index;

	MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN);
	for (int first = 0; first < ALL; first += EARLY) {
		CHECK(!MPI_Irecv(NULL, 0, MPI_INT, 0, 1, other, &r[first]) && !MPI_Issend(NULL, 0, MPI_INT, 0, 1, other, &r[first + 1]));
		CHECK(!MPI_Recv_init(NULL, 0, MPI_INT, 1, 1, other, &r[first + 2]) && !MPI_Start(&r[first + 2]));
		if (first == 0)
			count_others(other);
		CHECK(MPI_Recv(NULL, 0, MPI_INT, 0, 1, other, MPI_STATUS_IGNORE) == MPI_ERR_PROC_ABORTED);
	}
	CHECK(!MPI_Testany(ALL, r, &index, &flag, MPI_STATUS_IGNORE) && !flag);
	MPI_Ibarrier(MPI_COMM_SELF, &r[ALL]);
	CHECK(!MPI_Waitany(ALL + 1, r, &index, MPI_STATUS_IGNORE) && index == ALL);
	for (int i = 0; i < ALL; i++)
		CHECK(!MPI_Test(&r[i], &flag, MPI_STATUS_IGNORE) && !flag && !MPI_Cancel(&r[i]));
	CHECK(!MPI_Waitall(ALL, r, statuses));
	for (int i = 0; i < ALL; i++)
		CHECK(!MPI_Test_cancelled(&statuses[i], &flag) && flag);

	MPI_Irecv(NULL, 0, MPI_INT, 0, 1, other, &doomed);
	CHECK(MPI_Wait(&doomed, MPI_STATUS_IGNORE) == MPI_ERR_PROC_ABORTED);
	MPI_Isend(NULL, 0, MPI_INT, 0, 1, other, &doomed);
	CHECK(MPI_Waitany(1, &doomed, &index, MPI_STATUS_IGNORE) == MPI_ERR_PROC_ABORTED);
	MPI_Isend(NULL, 0, MPI_INT, 0, 1, other, &doomed);
	MPI_Request_free(&doomed);
}

static void act(const char *role, MPI_Comm other)
{
	char host[256];

	if (!strcmp(role, "speaks")) {
		gethostname(host, sizeof host);
		printf("rank %d of %d speaks on %s\n", rank, size, host);
	} else if (!strcmp(role, "aborts") && rank == size - 1) {
		MPI_Abort(WORLD, 42);
	} else if (!strcmp(role, "dies") && rank == size - 1) {
		raise(SIGKILL);
	} else if (!strcmp(role, "waits") || !strcmp(role, "aborts") || !strcmp(role, "dies")) {
		wait_in_vain(other);
	} else if (!strcmp(role, "dawdles")) {
		await_file("go");
		if (rank == 0)
			MPI_Send(NULL, 0, MPI_INT, 0, 0, other);
	} else if (!strcmp(role, "floods")) {
		flood(other);
	} else if (!strcmp(role, "revokes") || !strcmp(role, "is-revoked")) {
		MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN);
		if (!strcmp(role, "revokes") && rank == size - 1)
			MPIX_Comm_revoke(other);
		CHECK(MPI_Barrier(other) == MPIX_ERR_REVOKED && MPIX_Comm_agree(other, &(int){1}) == MPI_SUCCESS);
	} else if (!strcmp(role, "outwaits")) {
		outwait(other);
		MPI_Comm_free(&other);
		return;
	} else if (!strcmp(role, "frees")) {
		count_others(other);
		MPI_Comm_free(&other);
		return;
	} else if (!strcmp(role, "disconnects") || !strcmp(role, "crashes-later") || !strcmp(role, "outlives")) {
		count_others(other);
	}
	if (strcmp(role, "speaks"))
		MPI_Comm_disconnect(&other);
	if (!strcmp(role, "crashes-later"))
		exit(3);
	if (!strcmp(role, "outlives")) {
		await_file("go");
		printf("outlived\n");
	}
}

/* jobs spawn|accept|connect ROLE [CHILD'S ROLE | SERVICE] */
int main(int argc, char **argv)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm other;

	self = argv[0];
	start();
	MPI_Comm_get_parent(&other);
	int is_child = other != MPI_COMM_NULL;
	const char *role = argv[is_child ? 1 : 2];
	if (is_child) {
	} else if (!strcmp(argv[1], "many")) {
		many(atoi(argv[2]));
		return MPI_Finalize();
	} else if (!strcmp(argv[1], "spawn")) {
		other = spawn(argv + 3, 2);
	} else if (!strcmp(argv[1], "accept")) {
		if (rank == 0) {
			MPI_Open_port(MPI_INFO_NULL, port);
			MPI_Publish_name(argv[3], MPI_INFO_NULL, port);
			printf("%s\n", port);
			fflush(stdout);
		}
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &other);
	} else {
		if (!strcmp(argv[1], "lookup"))
			MPI_Lookup_name(argv[3], MPI_INFO_NULL, port);
		MPI_Comm_connect(*port ? port : argv[3], MPI_INFO_NULL, 0, WORLD, &other);
	}
	if (!strcmp(role, "shares"))
		share(other, is_child);
	act(role, other);
	return MPI_Finalize();
}
