/* What a rank makes of its job, whoever started it. */
#define _GNU_SOURCE
#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LARGE = 1 << 18 };

static int rank, size;

static void exchange_with_all(void)
{
	static int out[LARGE], in[LARGE];

	for (int i = 0; i < LARGE; i++)
		out[i] = rank + i;
	for (int step = 1; step < size; step++) {
		int to = (rank + step) % size, from = (rank + size - step) % size;
		MPI_Sendrecv(out, LARGE, MPI_INT, to, 0, in, LARGE, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		for (int i = 0; i < LARGE; i++)
			if (in[i] != from + i)
				MPI_Abort(MPI_COMM_WORLD, 1);
	}
}

/* Ranks that take each other for neighbours have by now mapped the same shared memory. */
static long least_segment(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	long least = LONG_MAX, inode;
	char line[4096];

	while (fgets(line, sizeof line, maps))
		if (strstr(line, "/memfd:highball") && sscanf(line, "%*s %*s %*s %*s %ld", &inode) == 1 && inode < least)
			least = inode;
	fclose(maps);
	return least;
}

/* Prints the first rank of every rank's host. */
static void print_hosts(void)
{
	long own = least_segment(), all[size];

	MPI_Gather(&own, 1, MPI_LONG, all, 1, MPI_LONG, 0, MPI_COMM_WORLD);
	for (int i = 0; rank == 0 && i < size; i++) {
		int first = 0;
		while (all[first] != all[i])
			first++;
		printf("%d%c", first, i < size - 1 ? ' ' : '\n');
	}
}

/* A thread that accepted the signal would be killed by it, and the process with it. */
static void await_own_signal(void)
{
	sigset_t set;
	int signo;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	sigprocmask(SIG_BLOCK, &set, NULL);
	kill(getpid(), SIGUSR2);
	sigwait(&set, &signo);
}

static void abort_job(int signo)
{
	(void)signo;
	MPI_Abort(MPI_COMM_WORLD, 7);
}

/* Leaves more descriptors in flight than a user without privilege may have. */
static void jam_unix_sockets(void)
{
	int pair[2];
	union { struct cmsghdr head; char room[CMSG_SPACE(sizeof(int))]; } control = {
		{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
	struct iovec byte = {"", 1};
	struct msghdr message = {.msg_iov = &byte, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};

	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	memcpy(CMSG_DATA(&control.head), &(int){STDIN_FILENO}, sizeof(int));
	while (sendmsg(pair[0], &message, MSG_DONTWAIT) == 1)
		continue;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "jam") == 0)
		jam_unix_sockets();
	MPI_Init(&argc, &argv);
	if (strcmp(mode, "move") == 0 && unshare(CLONE_NEWNET) != 0)
		MPI_Abort(MPI_COMM_WORLD, 2);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	if (strcmp(mode, "abort") == 0) {
		signal(SIGUSR1, abort_job);
		MPI_Barrier(MPI_COMM_WORLD);
		if (rank == size - 1)
			raise(SIGUSR1);
		for (;;) /* only the launcher can end this */
			pause();
	}
	if (strcmp(mode, "child") == 0 && rank == 0 && system(argv[0]) != 0)
		MPI_Abort(MPI_COMM_WORLD, 1);
	await_own_signal();
	exchange_with_all();
	print_hosts();
	MPI_Finalize();
	return 0;
}
