/* What the parts of the express lane share. */
#ifndef HB_EXPRESS_LANE_H
#define HB_EXPRESS_LANE_H

#include "express.h"

#include <string.h>

#include "lane.h"

#define INLINE static inline __attribute__((always_inline))
#define ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define RELEASE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)

#ifdef __x86_64__
#define relax() __builtin_ia32_pause()
#define prefetch_for_write(address) __asm__("prefetchw %0" : : "m"(*(address)))
#define copy_by_string(to, from, length) __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory")
#else
#define relax() ((void)0)
#define prefetch_for_write(address) __builtin_prefetch(address, 1)
#define copy_by_string(to, from, length) memcpy(to, from, length)
#endif

enum { LOWEST_ADDRESS = 4096 }; /* below it lie the sentinels */

extern struct hb_express *hb_express __attribute__((visibility("hidden"))); /* null while closed */

INLINE uintptr_t type_index(MPI_Datatype type) { return (uintptr_t)type - (uintptr_t)MPI_DATATYPE_NULL; }

/* Returns a buffer's length in bytes, or -1 if it is not plainly contiguous and valid. */
INLINE int64_t length_of(const struct hb_express *x, const void *buf, MPI_Count count, MPI_Datatype type)
{
	uintptr_t index = type_index(type);

	if (index >= sizeof x->sizes || !x->sizes[index] || (uint64_t)count > INT32_MAX)
		return -1;
	return (uintptr_t)buf >= LOWEST_ADDRESS || (!buf && !count) ? count * x->sizes[index] : -1;
}

INLINE void copy(void *to, const void *from, size_t length)
{
	if (length == 8)
		memcpy(to, from, 8);
	else if (length)
		memcpy(to, from, length);
}

#endif
