/* The memory of MPI_Alloc_mem, which peers map, acts like any other. */
#include "../../capi/testdata/check.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int *allocate(int count, int first)
{
	int *memory;

	MPI_Alloc_mem(count * sizeof *memory, MPI_INFO_NULL, &memory);
	for (int i = 0; i < count; i++)
		memory[i] = first + i;
	return memory;
}

/* Rounds outlast the choice of a way to copy. */
static void messages(int count)
{
	int peer = 1 - rank, *plain = malloc(2 * count * sizeof *plain);
	MPI_Datatype spaced;

	MPI_Type_vector(count, 1, 2, MPI_INT, &spaced);
	MPI_Type_commit(&spaced);
	for (int round = 0; round < 24; round++) {
		int *out = allocate(count + 1, round + rank), *own = allocate(2 * count, 0), *in = round % 2 ? own : plain;
		int stride = 1 + (round % 3 == 0);
		MPI_Sendrecv(out + 1, count, MPI_INT, peer, 0, in, stride == 2 ? 1 : count, stride == 2 ? spaced : MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
		memset(out, -1, count * sizeof *out);
		for (int i = 0; i < count; i++)
			CHECK(in[i * stride] == round + peer + 1 + i);
		MPI_Free_mem(out);
		MPI_Free_mem(own);
	}
	MPI_Type_free(&spaced);
	free(plain);
}

/* Kind 0 has heap memory on both ranks, kind 1 on one only, and kind 2 attaches it. */
static void window(int kind)
{
	enum { COUNT = 3000, ADDS = 500 };
	int plain[COUNT], got[COUNT], ones[COUNT], *heap = allocate(COUNT, 0), *memory = kind == 1 && rank ? plain : heap;
	MPI_Aint bases[2] = {0, 0};
	MPI_Win win;

	for (int i = 0; i < COUNT; i++)
		memory[i] = i, ones[i] = 1;
	if (kind == 2) {
		MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
		MPI_Win_attach(win, memory, sizeof plain);
		MPI_Get_address(memory, &bases[rank]);
		MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, bases, 1, MPI_AINT, WORLD);
	} else {
		MPI_Win_create(memory, sizeof plain, 1, MPI_INFO_NULL, WORLD, &win);
	}
	MPI_Win_lock_all(0, win);
	for (int i = 0; i < ADDS; i++)
		for (int target = 0; target < 2; target++) {
			int count = (i + rank) % 2 ? COUNT : 1;
			MPI_Accumulate(ones, count, MPI_INT, target, bases[target], count, MPI_INT, MPI_SUM, win);
		}
	MPI_Win_flush_all(win);
	MPI_Barrier(WORLD);
	MPI_Get(got, COUNT, MPI_INT, 1 - rank, bases[1 - rank], COUNT, MPI_INT, win);
	MPI_Win_unlock_all(win);
	for (int i = 0; i < COUNT; i++)
		CHECK(got[i] == (i ? i + ADDS : 2 * ADDS));
	MPI_Win_free(&win);
	MPI_Free_mem(heap);
}

/* A window may get the segment of one that was freed, with its locks in any state. */
static void windows_in_turn(void)
{
	for (int round = 0; round < 20; round++) {
		long *memory, one = 1, seen;
		MPI_Win win;
		MPI_Aint bytes = sizeof *memory * (1 + round / 4 * 300);
		MPI_Win_allocate(bytes, sizeof *memory, MPI_INFO_NULL, WORLD, &memory, &win);
		memset(memory, 0, bytes);
		MPI_Barrier(WORLD);
		for (int i = 0; i <= round; i++) {
			MPI_Win_lock(i % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, win);
			MPI_Fetch_and_op(&one, &seen, MPI_LONG, 0, 0, MPI_SUM, win);
			MPI_Win_unlock(0, win);
		}
		MPI_Win_fence(0, win);
		CHECK(*memory == (rank ? 0 : 2 * (round + 1)));
		MPI_Win_free(&win);
	}
}

/* The room that was reserved for an alignment is not part of a segment. */
static void window_after_an_aligned_one(void)
{
	MPI_Info aligned;
	MPI_Win win;
	char *memory;

	MPI_Info_create(&aligned);
	MPI_Info_set(aligned, "mpi_minimum_memory_alignment", "8192");
	for (int round = 0; round < 40; round++) {
		MPI_Aint bytes = round % 2 ? 8000 : 64;
		MPI_Win_allocate(bytes, 1, round % 2 ? MPI_INFO_NULL : aligned, MPI_COMM_SELF, &memory, &win);
		memset(memory, round, bytes);
		CHECK(memory[bytes - 1] == round);
		MPI_Win_free(&win);
	}
	MPI_Info_free(&aligned);
}

static long peak_kib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

/* Checks that a child sees a value, and that its store is its own. */
static void fork_and_look(int *at)
{
	int value = *at, status;
	pid_t child = fork();

	if (child == 0)
		_exit((*at)-- != value);
	CHECK(waitpid(child, &status, 0) == child && status == 0 && *at == value);
}

/* The child must not see what its parent stores later. */
static void forked_child_has_a_copy(int count)
{
	int *memory = allocate(count, 5), go[2], status;
	char nothing;

	CHECK(pipe(go) == 0);
	pid_t child = fork();
	if (child == 0) {
		close(go[1]);
		int good = read(go[0], &nothing, 1) == 0 && memory[0] == 5 && memory[200000] == 200005;
		memory[1] = -1;
		_exit(!good);
	}
	memory[0] = -1;
	close(go[0]);
	close(go[1]);
	CHECK(waitpid(child, &status, 0) == child && status == 0 && memory[1] == 6);
	MPI_Free_mem(memory);
}

static void large_fork_copies_little(void)
{
	enum { COUNT = 70 << 20 };
	long before = peak_kib();

	forked_child_has_a_copy(COUNT);
	CHECK(peak_kib() - before < COUNT * 4 / 1024 + (16 << 10));
}

int main(void)
{
	start();
	for (int count = 1; count < 1 << 19; count = count * 6 + 1)
		messages(count);
	for (int kind = 0; kind < 3; kind++)
		window(kind);
	windows_in_turn();
	window_after_an_aligned_one();
	forked_child_has_a_copy(1 << 18);
	if (rank == 0)
		large_fork_copies_little();

	int *kept = allocate(100, 3);
	MPI_Finalize();
	CHECK(kept[99] == 102);
	for (int fd = 3; fd < 64 && rank == 1; fd++) { /* as a program might that closes what it has not opened */
		char path[32], name[8] = "";
		sprintf(path, "/proc/self/fd/%d", fd);
		if (readlink(path, name, 7) > 0 && !strcmp(name, "/memfd:"))
			CHECK(dup2(open("/proc/self/exe", O_RDONLY), fd) == fd);
	}
	fork_and_look(kept + 99);
}
