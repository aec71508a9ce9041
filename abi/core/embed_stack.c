/* Sizes the stacks of the library's threads. The default would follow "ulimit -s", which may be tiny
 * or huge, and glibc takes the program's thread-local data out of whatever size it is given. */
#define _GNU_SOURCE
#include "embed.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

size_t hb_stack_overhead;

/* Glibc has no public way to ask. This runs before the runtime's constructor starts a thread. */
__attribute__((constructor(101))) static void measure_overhead(void)
{
	size_t (*least_stack)(const pthread_attr_t *) = dlsym(RTLD_DEFAULT, "__pthread_get_minstack");
	pthread_attr_t attributes;

	if (least_stack && pthread_attr_init(&attributes) == 0) {
		hb_stack_overhead = least_stack(&attributes);
		pthread_attr_destroy(&attributes);
	}
}

/* The runtime asks this to learn how far it may go on the thread that it is about to start. */
__attribute__((visibility("hidden")))
int __wrap_pthread_attr_getstacksize(const pthread_attr_t *attributes, size_t *size)
{
	(void)attributes;
	*size = HB_THREAD_STACK;
	return 0;
}

/* It asks this for the bounds of a caller's stack, and again at each call from outside them. For the main thread
 * glibc would read /proc/self/maps each time. A program with user-level threads has stacks anywhere. */
__attribute__((visibility("hidden")))
void __wrap_x_cgo_getstackbound(uintptr_t bounds[2])
{
	bounds[0] = 1;
	bounds[1] = INTPTR_MAX;
}

int __real_pthread_attr_getstacksize(const pthread_attr_t *, size_t *);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int hb_start_thread(pthread_t *thread, size_t stack, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, stack + hb_stack_overhead);
	int error = __real_pthread_create(thread, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	return error;
}

/* The data lies above the first frame, and glibc has just written all of it. Our threads never use the program's. */
void hb_release_tls(void)
{
	size_t page = getpagesize(), size;
	pthread_attr_t attributes;
	void *bottom;

	if (hb_stack_overhead < HB_THREAD_STACK / 2 || pthread_getattr_np(pthread_self(), &attributes) != 0)
		return;
	pthread_attr_getstack(&attributes, &bottom, &size);
	pthread_attr_destroy(&attributes);
	char *zeros = (char *)(((uintptr_t)__builtin_frame_address(0) | (page - 1)) + 1), *top = (char *)bottom + size;
	for (char *at = zeros; at <= top; at += page)
		if (at + page > top || at[0] != 0 || memcmp(at, at + 1, page - 1) != 0) {
			madvise(zeros, at - zeros, MADV_DONTNEED);
			zeros = at + page;
		}
}

size_t hb_mend_default_stack(void)
{
	enum { MOST_FOREIGN_THREADS = 4 };
	size_t size, enough = hb_stack_overhead + HB_THREAD_STACK;
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	__real_pthread_attr_getstacksize(&attributes, &size);
	pthread_attr_destroy(&attributes);
	if (size >= enough - HB_THREAD_STACK / 2 && (size <= enough || hb_can_map(MOST_FOREIGN_THREADS * size, PROT_READ | PROT_WRITE)))
		return 0;
	hb_set_default_stack(enough);
	return size;
}

void hb_set_default_stack(size_t size)
{
	pthread_attr_t attributes;

	if (pthread_getattr_default_np(&attributes) != 0)
		return;
	pthread_attr_setstacksize(&attributes, size);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}
