/* An accumulate must not store an element that it leaves as it was, or it could undo a put.
 * The window is a private mapping of a file: a page follows the file until something writes to it. */
#define _GNU_SOURCE
#include "../../capi/testdata/check.h"

#include <sys/mman.h>
#include <unistd.h>

enum { LONG = 2000 };

static long page, zeros[LONG], negative[LONG], result[LONG];
static MPI_Win win;

/* The second page of three must be left alone. All hold zeros. */
static void only_read(int target)
{
	long one = 1, per_page = page / (long)sizeof(long), *ends = calloc(per_page + 2, sizeof(long));
	struct { short value; int index; } lesser = {-1, 0};
	MPI_Datatype evens, straddling;

	MPI_Compare_and_swap(&one, &one, result, MPI_LONG, target, page, win);
	MPI_Compare_and_swap(zeros, zeros, result + 1, MPI_LONG, target, page, win);
	MPI_Compare_and_swap(&one, &one, result + 2, MPI_SHORT, target, page + 2, win);
	MPI_Fetch_and_op(NULL, result + 3, MPI_LONG, target, page, MPI_NO_OP, win);
	MPI_Fetch_and_op(zeros, result + 4, MPI_INT, target, page, MPI_SUM, win);
	MPI_Fetch_and_op(zeros, result + 5, MPI_CHAR, target, page + 1, MPI_BOR, win);
	MPI_Fetch_and_op(negative, result + 6, MPI_LONG, target, page, MPI_MAX, win);
	MPI_Accumulate(&lesser, 1, MPI_SHORT_INT, target, page, 1, MPI_SHORT_INT, MPI_MAXLOC, win);
	MPI_Accumulate(zeros, 100, MPI_DOUBLE, target, page, 100, MPI_DOUBLE, MPI_SUM, win);
	MPI_Accumulate(zeros, 9, MPI_C_DOUBLE_COMPLEX, target, page, 9, MPI_C_DOUBLE_COMPLEX, MPI_PROD, win);
	MPI_Accumulate(negative, 100, MPI_INT, target, page, 100, MPI_INT, MPI_MAX, win);
	MPI_Type_vector(100, 1, 2, MPI_LONG, &evens);
	MPI_Type_commit(&evens);
	MPI_Get_accumulate(negative, 100, MPI_LONG, result + 7, 100, MPI_LONG, target, page, 1, evens, MPI_MAX, win);
	MPI_Win_flush(target, win);

	/* These change an element on each side of the page. */
	ends[0] = ends[per_page + 1] = 5;
	MPI_Accumulate(ends, per_page + 2, MPI_LONG, target, page - sizeof(long), per_page + 2, MPI_LONG, MPI_MAX, win);
	MPI_Type_vector(2, 1, per_page + 1, MPI_LONG, &straddling);
	MPI_Type_commit(&straddling);
	MPI_Accumulate(negative, 2, MPI_LONG, target, page - sizeof(long), 1, straddling, MPI_SUM, win);
	MPI_Win_flush(target, win);
	MPI_Accumulate((long[]){1, 0}, 2, MPI_LONG, target, page - sizeof(long), 2, MPI_LONG, MPI_SUM, win);
	MPI_Win_flush(target, win);
	CHECK(!memcmp(result, zeros, sizeof zeros));
	MPI_Type_free(&evens);
	MPI_Type_free(&straddling);
	free(ends);
}

int main(void)
{
	start();
	page = sysconf(_SC_PAGESIZE);
	memset(negative, -1, sizeof negative);
	for (int origin = 0; origin < size; origin++) {
		int file = memfd_create("window", 0);
		long mark = 42;

		CHECK(!ftruncate(file, 3 * page));
		char *memory = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
		MPI_Win_create(memory, 3 * page, 1, MPI_INFO_NULL, WORLD, &win);
		if (rank == origin) {
			MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
			only_read(0);
			MPI_Win_unlock(0, win);
		}
		MPI_Win_free(&win);
		CHECK(pwrite(file, &mark, sizeof mark, page) == sizeof mark);
		CHECK(*(long *)(memory + page) == mark);
		CHECK(rank != 0 || (((long *)(memory + page))[-1] == 5 && *(long *)(memory + 2 * page) == 4));
		munmap(memory, 3 * page);
		close(file);
	}
	return MPI_Finalize();
}
