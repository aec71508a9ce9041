/* On one host, puts reach a target that polls, although their origin has completed them only locally. */
#include "../../capi/testdata/check.h"

#include <signal.h>
#include <unistd.h>

int main(void)
{
	static volatile int memory[2];
	int one = 1, pid = getpid();
	sigset_t answer;
	MPI_Win win;

	sigemptyset(&answer);
	sigaddset(&answer, SIGUSR1);
	sigprocmask(SIG_BLOCK, &answer, NULL);
	start();
	MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
	MPI_Win_create((void *)memory, sizeof memory, sizeof(int), MPI_INFO_NULL, WORLD, &win);
	MPI_Win_lock_all(0, win);
	for (int i = 0; i < 3000; i++) { /* so that each finds the other attentive */
		MPI_Put(&one, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
		if (i % 100 == 99)
			MPI_Win_flush(1 - rank, win);
	}
	MPI_Barrier(WORLD);
	if (rank == 0) {
		MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
		MPI_Put(&one, 1, MPI_INT, 1, 1, 1, MPI_INT, win);
		MPI_Win_flush_local(1, win);
		CHECK(sigwaitinfo(&answer, NULL) == SIGUSR1);
	} else {
		while (!memory[1])
			MPI_Win_sync(win);
		kill(pid, SIGUSR1);
	}
	MPI_Win_unlock_all(win);
	MPI_Win_free(&win);
	return MPI_Finalize();
}
