/* Ways to get stuck on a window, and ways to only look so. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const char *name = argv[1];
	int rank, *cell, one = 1, value = 0, found;
	MPI_Group all, other;
	MPI_Win win;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
	MPI_Win_get_group(win, &all);
	MPI_Group_incl(all, 1, (int[]){!rank}, &other);
	if (!strcmp(name, "crossed")) {
		MPI_Win_set_name(win, "ledger");
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
		MPI_Barrier(MPI_COMM_WORLD);
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, !rank, 0, win); /* crossed */
	} else if (!strcmp(name, "behind-a-writer")) { /* rank 0 reads, rank 1 wants to write, and rank 2 comes after it */
		if (rank == 0)
			MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
		MPI_Barrier(MPI_COMM_WORLD);
		if (rank == 0)
			MPI_Recv(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		while (rank == 2) {
			MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
			MPI_Win_unlock(1, win);
		}
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
	} else if (!strcmp(name, "fence") && rank == 0) {
		MPI_Win_fence(0, win);
	} else if (!strcmp(name, "fence")) {
		MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	} else if (!strcmp(name, "start")) {
		MPI_Win_start(other, 0, win);
	} else if (!strcmp(name, "wait") && rank == 0) {
		MPI_Win_post(other, 0, win);
		MPI_Win_wait(win);
	} else if (!strcmp(name, "test") && rank == 0) {
		MPI_Win_post(other, 0, win);
		do
			MPI_Win_test(win, &found);
		while (!found);
	} else if (!strcmp(name, "polled-epochs")) { /* many tests fail, and no message ever comes */
		for (double end = MPI_Wtime() + 2; !*cell;) {
			MPI_Win_post(other, 0, win);
			MPI_Win_start(other, 0, win);
			if (rank == 0 && MPI_Wtime() > end) {
				MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
				*cell = 1;
			}
			MPI_Win_complete(win);
			do
				MPI_Win_test(win, &found);
			while (!found);
		}
		if (rank == 0)
			puts("finished");
	} else if (!strcmp(name, "free") && rank == 1) {
		return MPI_Finalize();
	} else if (!strcmp(name, "slow")) {
		/* Rank 0 keeps a lock for long. Rank 1 waits for it, while rank 2 polls both rank 1's
		 * messages and its own memory, and rank 3 waits for rank 2. */
		if (rank == 0)
			MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 3, 0, win);
		MPI_Barrier(MPI_COMM_WORLD);
		if (rank == 0) {
			sleep(2);
			MPI_Win_unlock(3, win);
		} else if (rank == 1) {
			MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 3, 0, win);
			MPI_Win_unlock(3, win);
			MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win);
			MPI_Accumulate(&one, 1, MPI_INT, 2, 0, 1, MPI_INT, MPI_SUM, win);
			MPI_Win_unlock(2, win);
		} else if (rank == 2) {
			for (MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win); !value; usleep(1000)) {
				MPI_Iprobe(3, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
				MPI_Fetch_and_op(NULL, &value, MPI_INT, 2, 0, MPI_NO_OP, win);
				MPI_Win_flush(2, win);
			}
			MPI_Win_unlock(2, win);
			MPI_Send(&value, 1, MPI_INT, 3, 0, MPI_COMM_WORLD);
		} else {
			MPI_Recv(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			puts("finished");
		}
	}
	MPI_Win_free(&win);
	return MPI_Finalize();
}
