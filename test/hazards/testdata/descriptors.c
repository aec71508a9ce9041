/* The library's descriptors stay out of the program's way. */
#include "hazard.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>

static char file[4096];
static atomic_bool quiet;

/* Everything that a background thread of ours opens is a chance for this to succeed. */
static void *keep_warning(void *unused)
{
	while (!quiet) {
		CHECK(write(STDOUT_FILENO, "warning\n", 8) < 0 && errno == EBADF);
		CHECK(write(STDERR_FILENO, "warning\n", 8) < 0 && errno == EBADF);
		sched_yield();
	}
	return unused;
}

static void meet_everybody(MPI_Comm comm)
{
	int rank, size, got;

	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &size);
	for (int hop = 1; hop < size; hop++) {
		int from = (rank + size - hop) % size;
		MPI_Sendrecv(&rank, 1, MPI_INT, (rank + hop) % size, 0, &got, 1, MPI_INT, from, 0, comm, MPI_STATUS_IGNORE);
		CHECK(got == from);
	}
}

static MPI_File open_file(void)
{
	MPI_File opened;

	MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
	MPI_File_open(MPI_COMM_SELF, file, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &opened);
	return opened;
}

static void check_standard_closed(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		int flags = fcntl(fd, F_GETFL);
		CHECK(flags < 0 || flags & O_PATH); /* a background thread may hold it just now */
	}
}

static void use_descriptors(void)
{
	char port[MPI_MAX_PORT_NAME];
	MPI_Comm children;
	MPI_Win window;
	pthread_t warner;
	void *base;

	pthread_create(&warner, NULL, keep_warning, NULL);
	meet_everybody(MPI_COMM_WORLD);
	MPI_File opened = open_file();
	MPI_Win_allocate(4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
	MPI_Open_port(MPI_INFO_NULL, port);
	MPI_Comm_spawn(program_invocation_name, (char *[]){"spawned", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
	MPI_Barrier(children);
	churn(20000);
	check_standard_closed();
	MPI_Comm_disconnect(&children);
	MPI_Close_port(port);
	MPI_Win_free(&window);
	MPI_File_close(&opened);
	MPI_Finalize();
	quiet = true;
	pthread_join(warner, NULL);
}

static void spawned(void)
{
	MPI_Comm parents;

	start();
	MPI_Comm_get_parent(&parents);
	MPI_Barrier(parents);
	MPI_Comm_disconnect(&parents);
}

static void close_standard(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
}

static void closed_before_init(void)
{
	close_standard();
	start();
	use_descriptors();
}

static void closed_after_init(void)
{
	start();
	close_standard();
	use_descriptors();
}

/* The old way to redirect: the next file takes the lowest free number. */
static void number_is_left_to_the_program(void)
{
	close(STDOUT_FILENO);
	start();
	MPI_File opened = open_file();
	MPI_File_close(&opened);
	MPI_Finalize();
	CHECK(open("/dev/null", O_WRONLY) == STDOUT_FILENO);
}

static void number_is_left_once_connected(void)
{
	start();
	meet_everybody(MPI_COMM_WORLD);
	close(STDOUT_FILENO);
	meet_everybody(MPI_COMM_WORLD);
	CHECK(open("/dev/null", O_WRONLY) == STDOUT_FILENO);
}

static void many_peers(void)
{
	start();
	meet_everybody(MPI_COMM_WORLD);
	CHECK(dup(STDIN_FILENO) >= 0);
}

static void many_jobs(void)
{
	enum { JOBS = 8 };
	char port[MPI_MAX_PORT_NAME];
	MPI_Comm children[JOBS];

	start();
	for (int i = 0; i < JOBS; i++) {
		MPI_Open_port(MPI_INFO_NULL, port);
		MPI_Comm_spawn(program_invocation_name, (char *[]){"spawned", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children[i], MPI_ERRCODES_IGNORE);
	}
	for (int i = 0; i < JOBS; i++) {
		MPI_Barrier(children[i]);
		MPI_Comm_disconnect(&children[i]);
	}
}

static void many_files(void)
{
	start();
	for (int i = 0; i < 1500; i++)
		open_file();
	int own = dup(STDIN_FILENO);
	CHECK(own >= 0 && own < FD_SETSIZE);
}

/* A peer's first message needs descriptors for a moment, even on one host. */
static void program_has_them_all(void)
{
	start();
	while (dup(STDIN_FILENO) >= 0)
		continue;
	meet_everybody(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	snprintf(file, sizeof file, "%s.%d", argv[0], getpid());
	CASE(spawned);
	CASE(closed_before_init);
	CASE(closed_after_init);
	CASE(number_is_left_to_the_program);
	CASE(number_is_left_once_connected);
	CASE(many_peers);
	CASE(many_jobs);
	CASE(many_files);
	CASE(program_has_them_all);
	CHECK(!"a known case");
}
