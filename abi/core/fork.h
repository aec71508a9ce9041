#ifndef HB_FORK_H
#define HB_FORK_H

#include <stdint.h>

enum { HB_MOST_CHUNKS = 26 };

/* This is heap.Table. */
struct hb_heap_table {
	_Atomic int64_t count;
	struct hb_chunk {
		char *address;
		int64_t size, offset;
	} chunks[HB_MOST_CHUNKS];
};

enum { HB_HEAP_TABLE_SIZE = sizeof(struct hb_heap_table) };

/* Has every fork copy the chunks in a table, which lie in this memfd. It returns 0, or an errno. */
int hb_copy_on_fork(uintptr_t heap_table, int fd);

#endif
