/* The runtime dies with a dump of its goroutines when the kernel refuses it a thread or memory.
 * The linker sends its requests through C, where a refusal ends the job with the name of the limit. */
#define _GNU_SOURCE
#include "embed.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*die)(const char *reason); /* the front's; the runtime starts before that can set it */
static char reason[320];

void hb_set_failure_handler(void (*handler)(const char *reason))
{
	pthread_mutex_lock(&lock);
	if (reason[0])
		handler(reason);
	die = handler;
	pthread_mutex_unlock(&lock);
}

/* This returns only while the core is being loaded. */
__attribute__((format(printf, 1, 2))) static void fail(const char *format, ...)
{
	va_list arguments;

	pthread_mutex_lock(&lock);
	va_start(arguments, format);
	vsnprintf(reason, sizeof reason, format, arguments);
	va_end(arguments);
	if (die)
		die(reason);
	pthread_mutex_unlock(&lock);
}

/* Returns -1 for none. */
static long long limit_of(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (long long)limit.rlim_cur : -1;
}

static void lack_memory(size_t size)
{
	long long space = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
	bool of_space = space >= 0 && (data < 0 || !hb_can_map(size, PROT_NONE));

	if (space < 0 && data < 0)
		fail("MPI can't get %zu KiB more of memory; the host has too little, or vm.max_map_count is too low", size >> 10);
	else
		fail("\"ulimit -%c\" is %lld KiB, but MPI needs %zu KiB more; raise the limit",
		     of_space ? 'v' : 'd', (of_space ? space : data) >> 10, size >> 10);
}

void hb_lack_thread(size_t stack, int error)
{
	if (!hb_can_map(stack, PROT_READ | PROT_WRITE))
		lack_memory(stack);
	else
		fail("MPI can't start a thread (%s): \"ulimit -u\" is %lld, for all your threads on this host; each rank has about 8, "
		     "so raise the limit, or the container's on processes", strerror(error), limit_of(RLIMIT_NPROC));
}

void *__real_mmap(void *, size_t, int, int, int, off_t);

bool hb_can_map(size_t size, int protection)
{
	void *trial = __real_mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return trial != MAP_FAILED && munmap(trial, size) == 0;
}

__attribute__((visibility("hidden")))
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *mapping = __real_mmap(address, size, protection, flags, fd, offset);

	/* The runtime may ask again for a reservation, elsewhere. That is in vain under a limit. */
	if (mapping != MAP_FAILED || errno != ENOMEM || (protection == PROT_NONE && limit_of(RLIMIT_AS) < 0))
		return mapping;
	lack_memory(size);
	for (;;)
		pause(); /* until the front has set its handler */
}
