/* The memory of MPI_Alloc_mem is shared with peers, so a forked child would share it too. It gets a copy
 * instead, as it does of any other memory. No Go may run here. */
#define _GNU_SOURCE
#include "fork.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct hb_heap_table *table;
static int memfd;
static struct stat identity;

/* Each forking thread has its own. */
static __thread int64_t copied;
static __thread char *copies[HB_MOST_CHUNKS];

/* Reading a hole would give it a page. */
static void copy_data(char *copy, const struct hb_chunk *c, int fd)
{
	for (off_t at = c->offset, end = c->offset + c->size; at < end;) {
		off_t data = lseek(fd, at, SEEK_DATA), hole = data < 0 ? -1 : lseek(fd, data, SEEK_HOLE);
		if (data >= end || (data < 0 && errno == ENXIO))
			return;
		if (hole < 0)
			data = at, hole = end;
		at = hole < end ? hole : end;
		memcpy(copy + (data - c->offset), c->address + (data - c->offset), at - data);
	}
}

static void prepare(void)
{
	int saved_errno = errno;
	struct stat now;
	bool ours = fstat(memfd, &now) == 0 && now.st_dev == identity.st_dev && now.st_ino == identity.st_ino; /* the program may have closed it */

	copied = table->count;
	for (int i = 0; i < copied; i++) {
		const struct hb_chunk *c = &table->chunks[i];
		copies[i] = mmap(NULL, c->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (copies[i] != MAP_FAILED)
			copy_data(copies[i], c, ours ? memfd : -1);
	}
	errno = saved_errno;
}

static void resume_parent(void)
{
	for (int i = 0; i < copied; i++)
		if (copies[i] != MAP_FAILED)
			munmap(copies[i], table->chunks[i].size);
}

/* With no copy the child faults on the memory, which is better than changing its parent's. */
static void enter_child(void)
{
	static const struct hb_heap_table empty;

	for (int i = 0; i < copied; i++) {
		const struct hb_chunk *c = &table->chunks[i];
		if (copies[i] == MAP_FAILED || mremap(copies[i], c->size, c->size, MREMAP_MAYMOVE | MREMAP_FIXED, c->address) == MAP_FAILED)
			mprotect(c->address, c->size, PROT_NONE);
	}
	table = &empty;
}

int hb_copy_on_fork(uintptr_t heap_table, int fd)
{
	table = (const struct hb_heap_table *)heap_table;
	memfd = fd;
	return fstat(fd, &identity) ? errno : pthread_atfork(prepare, resume_parent, enter_child);
}
