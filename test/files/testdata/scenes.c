/* scenes SCENE PATH: files under hard conditions. */
#define _GNU_SOURCE
#include "../../capi/testdata/check.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum { N = 1 << 20, NEW = MPI_MODE_CREATE | MPI_MODE_RDWR };

static const char *path;
static MPI_File fh;
static MPI_Status status;
static MPI_Request request;
static char data[N];

#define FAILS(call, class) CHECK(fails(call, class))

static int fails(int code, int want)
{
	char text[MPI_MAX_ERROR_STRING];
	int class, length;

	MPI_Error_class(code, &class);
	MPI_Error_string(code, text, &length);
	if (class == want && strstr(text, path))
		return 1;
	fprintf(stderr, "got %s\n", text);
	return 0;
}

static void open_file(int mode)
{
	CHECK(MPI_File_open(WORLD, path, mode, MPI_INFO_NULL, &fh) == MPI_SUCCESS);
}

static void interleave(void)
{
	MPI_Datatype tile;
	MPI_Type_create_subarray(1, (int[]){64 * size}, (int[]){64}, (int[]){64 * rank}, MPI_ORDER_C, MPI_BYTE, &tile);
	MPI_Type_commit(&tile);
	MPI_File_set_view(fh, 0, MPI_BYTE, tile, "native", MPI_INFO_NULL);
}

/* The disk has room for less than one rank's data. */
static void full(void)
{
	open_file(NEW);
	FAILS(MPI_File_preallocate(fh, N), MPI_ERR_NO_SPACE);
	FAILS(MPI_File_write_at(fh, rank * N, data, N, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
	FAILS(MPI_File_write_ordered(fh, data, N, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
	interleave();
	FAILS(MPI_File_write_all(fh, data, N, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
	MPI_File_iwrite_all(fh, data, N, MPI_BYTE, &request);
	FAILS(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
	CHECK(MPI_File_sync(fh) == MPI_SUCCESS);
	if (rank == 1) {
		MPI_File_iwrite(fh, data, N, MPI_BYTE, &request);
		MPI_Request_free(&request);
	}
	FAILS(MPI_File_close(&fh), MPI_ERR_NO_SPACE);
}

/* The kernel writes a part, and refuses the rest: on rank 1 alone, which also aggregates for the others. */
static void limited(void)
{
	int count;

	open_file(NEW);
	if (rank == 1) {
		signal(SIGXFSZ, SIG_IGN);
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, 5000});
		FAILS(MPI_File_write_at(fh, 1000, data, N, MPI_BYTE, &status), MPI_ERR_IO);
		CHECK(MPI_Get_count(&status, MPI_BYTE, &count) == MPI_SUCCESS && count == 4000);
	}
	interleave();
	FAILS(MPI_File_write_all(fh, data, N, MPI_BYTE, &status), MPI_ERR_IO);
	MPI_File_close(&fh);
}

/* The file is root's, in root's directory, and all may read it. Rank 1 gives up being root first. */
static void unprivileged(void)
{
	int words[2][size];

	/* Ranks admit only their own user, so every pair must have met before one changes it. */
	memset(words, 0, sizeof words);
	MPI_Alltoall(words[0], 1, MPI_INT, words[1], 1, MPI_INT, WORLD);
	for (int last = 1; last <= size; last += size - 1) {
		MPI_Barrier(WORLD);
		CHECK((rank != 1 && last == 1) || seteuid(65534) == 0);
		FAILS(MPI_File_open(WORLD, path, NEW, MPI_INFO_NULL, &fh), MPI_ERR_ACCESS);
		open_file(MPI_MODE_RDONLY);
		CHECK(MPI_File_read_shared(fh, data, 1, MPI_BYTE, &status) == MPI_SUCCESS && data[0] == 'x');
		CHECK(MPI_File_close(&fh) == MPI_SUCCESS);
	}
	FAILS(MPI_File_delete(path, MPI_INFO_NULL), MPI_ERR_ACCESS);
	open_file(MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
	FAILS(MPI_File_close(&fh), MPI_ERR_ACCESS);
}

enum { THREADS = 3, RECORDS = 20 };

static void *append(void *thread)
{
	for (int i = 0; i < RECORDS; i++) {
		int record = ((rank - 1) * THREADS + (int)(long)thread) * RECORDS + i;
		CHECK(MPI_File_write_shared(fh, &record, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
	}
	return NULL;
}

/* Rank 0, which has the shared pointer, stays out of MPI until the others' threads have written. */
static void computing(void)
{
	int total = (size - 1) * THREADS * RECORDS, record;
	pthread_t threads[THREADS];
	struct stat file;

	open_file(NEW | MPI_MODE_DELETE_ON_CLOSE);
	while (rank == 0 && stat(path, &file) == 0 && file.st_size < 4 * total)
		usleep(1000);
	for (long t = 0; rank != 0 && t < THREADS; t++)
		pthread_create(&threads[t], NULL, append, (void *)t);
	for (int t = 0; rank != 0 && t < THREADS; t++)
		pthread_join(threads[t], NULL);
	MPI_File_sync(fh);
	for (int i = 0; i < total; i++) {
		MPI_File_read(fh, &record, 1, MPI_INT, &status);
		CHECK(record >= 0 && record < total && !data[record]++);
	}

	/* Nor does it hold up a collective write that it has started. */
	MPI_File_set_size(fh, 0);
	interleave();
	MPI_File_iwrite_all(fh, data, N, MPI_BYTE, &request);
	while (rank == 0 && stat(path, &file) == 0 && file.st_size < N * size)
		usleep(1000);
	CHECK(MPI_Wait(&request, &status) == MPI_SUCCESS && MPI_File_close(&fh) == MPI_SUCCESS);
}

static void tick(int signal) { (void)signal; }

static void *unlock_later(void *fd)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	usleep(1200000);
	close((int)(long)fd);
	return NULL;
}

/* A lock makes rank 0's first write slow, and so keeps it from its second. Meanwhile each rank
 * waits for the other, which looks like a deadlock. Signals interrupt rank 1's wait for the lock. */
static void slow(void)
{
	MPI_Request requests[2];
	pthread_t thread;

	open_file(NEW);
	MPI_File_set_atomicity(fh, 1);
	for (int nonblocking = 1; nonblocking >= 0; nonblocking--) {
		if (rank == 0) {
			long fd = open(path, O_RDWR);
			CHECK(fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) == 0);
			pthread_create(&thread, NULL, unlock_later, (void *)fd);
		}
		MPI_Barrier(WORLD);
		if (nonblocking) {
			for (int i = 0; i < 2; i++)
				MPI_File_iwrite_at_all(fh, rank, data, 1, MPI_BYTE, &requests[i]);
			if (rank == 0)
				MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, &status);
			CHECK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
			if (rank == 1)
				MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
		} else if (rank == 1) {
			sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
			setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
			CHECK(MPI_File_write_at(fh, 0, data, 1, MPI_BYTE, &status) == MPI_SUCCESS);
		}
	}
	CHECK(MPI_File_close(&fh) == MPI_SUCCESS);
}

/* The buffer is one piece of memory, mapped again and again. */
static void huge(void)
{
	const MPI_Count piece = 16 << 20, bytes = 129 * piece;
	char *buffer = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	int fd = memfd_create("piece", 0);
	MPI_Count count;

	CHECK(ftruncate(fd, piece) == 0);
	for (MPI_Count at = 0; at < bytes; at += piece)
		CHECK(mmap(buffer + at, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == buffer + at);
	open_file(MPI_MODE_RDWR);
	buffer[piece - 1] = 1;
	CHECK(MPI_File_write_at_c(fh, 5, buffer, bytes, MPI_BYTE, &status) == MPI_SUCCESS);
	CHECK(MPI_Get_count_c(&status, MPI_BYTE, &count) == MPI_SUCCESS && count == bytes);
	CHECK(MPI_File_read_at_c(fh, 5, buffer, bytes, MPI_BYTE, &status) == MPI_SUCCESS);
	CHECK(MPI_Get_count_c(&status, MPI_BYTE, &count) == MPI_SUCCESS && count == bytes);
	CHECK(MPI_File_close(&fh) == MPI_SUCCESS);
}

/* Rank 1's arguments are wrong. The others' data is written, and all stay in step. */
static void refused(void)
{
	const int wrong = rank == 1, count = wrong ? -1 : 128, class = wrong ? MPI_ERR_COUNT : MPI_SUCCESS;
	MPI_Datatype uncommitted;
	MPI_Offset position;
	char back[128];
	int got;

	MPI_Type_contiguous(1, MPI_BYTE, &uncommitted);
	open_file(NEW);
	memset(data, 'a' + rank, 128);
	MPI_Error_class(MPI_File_write_ordered(fh, data, 128, wrong ? uncommitted : MPI_BYTE, &status), &got);
	CHECK(got == (wrong ? MPI_ERR_TYPE : MPI_SUCCESS));
	MPI_File_get_position_shared(fh, &position);
	CHECK(position == 128 * (size - 1));

	interleave();
	MPI_Error_class(MPI_File_write_all(fh, data, count, MPI_BYTE, &status), &got);
	CHECK(got == class);
	MPI_Error_class(MPI_File_iwrite_all(fh, data, count, MPI_BYTE, &request), &got);
	CHECK(got == class && (wrong || MPI_Wait(&request, &status) == MPI_SUCCESS));
	MPI_Error_class(MPI_File_read_at_all_begin(fh, 128, back, count, MPI_BYTE), &got);
	CHECK(got == class);
	CHECK(wrong || (MPI_File_read_at_all_end(fh, back, &status) == MPI_SUCCESS && !memcmp(back, data, 128)));
	CHECK(MPI_File_close(&fh) == MPI_SUCCESS);
}

static void skipped(void)
{
	open_file(NEW);
	if (rank == 0)
		MPI_File_write_all(fh, data, 1, MPI_BYTE, &status);
	MPI_Barrier(WORLD);
}

static void skipped_start(void)
{
	open_file(NEW);
	if (rank == 0) {
		MPI_File_iwrite_all(fh, data, 1, MPI_BYTE, &request);
		MPI_File_iwrite_all(fh, data, 1, MPI_BYTE, &request);
		MPI_Wait(&request, &status);
	}
	MPI_Barrier(WORLD);
}

static void mismatched(void)
{
	open_file(NEW);
	MPI_File_set_errhandler(fh, MPI_ERRORS_ARE_FATAL);
	if (rank == 0)
		MPI_File_write_all(fh, data, 1, MPI_BYTE, &status);
	MPI_File_close(&fh);
}

/* Starting a write that takes a lock is much quicker than doing it. */
static void outrun(void)
{
	struct rusage before, after;

	open_file(NEW);
	MPI_File_set_atomicity(fh, 1);
	getrusage(RUSAGE_SELF, &before);
	for (int i = 0; i < 150000; i++) {
		MPI_File_iwrite_at(fh, i, data, 1, MPI_BYTE, &request);
		MPI_Request_free(&request);
	}
	CHECK(MPI_File_close(&fh) == MPI_SUCCESS);
	getrusage(RUSAGE_SELF, &after);
	CHECK(after.ru_maxrss - before.ru_maxrss < 40 << 10);
}

int main(int argc, char **argv)
{
#define SCENE(name) if (!strcmp(argv[1], #name)) name()
	int level;

	CHECK(argc == 3);
	MPI_Init_thread(NULL, NULL, strcmp(argv[1], "computing") ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	path = argv[2];
	SCENE(full);
	SCENE(limited);
	SCENE(unprivileged);
	SCENE(computing);
	SCENE(slow);
	SCENE(outrun);
	SCENE(huge);
	SCENE(refused);
	SCENE(skipped);
	SCENE(skipped_start);
	SCENE(mismatched);
	return MPI_Finalize();
}
