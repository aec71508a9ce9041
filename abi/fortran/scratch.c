#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "wrapper.h"

struct hb_block {
	struct hb_block *next;
	size_t size;
	max_align_t bytes[];
};

/* malloc may give a long block back to the kernel, and the next call would fault its pages in again.
 * So two are kept, for a call that sends one section and receives another. */
enum { spare_count = 2, least_kept = 16 << 10, most_kept = 16 << 20 };
static struct hb_block *_Atomic spares[spare_count];

static bool is_kept(size_t size) { return size >= least_kept && size <= most_kept; }

static struct hb_block *take_spare(size_t size)
{
	for (int i = 0; i < spare_count && is_kept(size); i++) {
		struct hb_block *block = atomic_exchange(&spares[i], NULL);
		if (block && block->size >= size)
			return block;
		free(block);
	}
	return NULL;
}

static struct hb_block *new_block(size_t size)
{
	struct hb_block *block = malloc(sizeof *block + size);
	if (!block) {
		fprintf(stderr, "highball: out of memory: a call from Fortran needs %zu bytes to convert an argument\n", size);
		PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
		abort();
	}
	block->size = size;
	return block;
}

void *hb_take_block(struct hb_scratch *scratch, size_t size)
{
	struct hb_block *block = take_spare(size) ?: new_block(size);
	block->next = scratch->blocks;
	scratch->blocks = block;
	return block->bytes;
}

void hb_free_blocks(struct hb_block *block)
{
	while (block) {
		struct hb_block *next = block->next;
		for (int i = 0; i < spare_count && block && is_kept(block->size); i++)
			block = atomic_exchange(&spares[i], block);
		free(block);
		block = next;
	}
}
