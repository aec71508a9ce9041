/* Sees to it that the runtime has what it needs to start. It would die obscurely without. */
#include "private.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The runtime reserves this much, with its threads' stacks and malloc arenas. It uses very little of it. */
#define ADDRESS_SPACE ((size_t)2304 << 20)

/* It makes a little more than this writable, and the core reports a lack of the rest. */
#define DATA ((size_t)64 << 20)

/* The runtime keeps a poller, and reads files under /proc and /sys. */
enum { DESCRIPTORS = 5, STANDARD = 3 };

static struct rlimit files;
static bool held[STANDARD];

static void check_memory(int resource, char option, int protection, size_t size, const char *what)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
		return;
	void *trial = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (trial == MAP_FAILED)
		hb_die("%s: \"ulimit -%c\" is %llu KiB, but MPI needs %zu KiB %s beyond the program's own; raise the limit",
		       hb_call_name(), option, (unsigned long long)limit.rlim_cur >> 10, size >> 10, what);
	munmap(trial, size);
}

/* Package descriptor does the same once the core runs, and explains it. */
static void hold_descriptors(void)
{
	int spare[DESCRIPTORS], count = 0, fd;

	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}); /* as the runtime is about to */
	while (count < DESCRIPTORS && (fd = open("/dev/null", O_PATH | O_CLOEXEC)) >= 0)
		if (fd < STANDARD)
			held[fd] = true;
		else
			spare[count++] = fd;
	if (count < DESCRIPTORS && errno == EMFILE)
		hb_die("%s: too many open files: the hard limit (ulimit -Hn) is %llu; raise it in /etc/security/limits.conf or the batch system",
		       hb_call_name(), (unsigned long long)files.rlim_max);
	while (count > 0)
		close(spare[--count]);
}

void hb_make_room(void)
{
	check_memory(RLIMIT_AS, 'v', PROT_NONE, ADDRESS_SPACE, "of address space (not of memory)");
	check_memory(RLIMIT_DATA, 'd', PROT_READ | PROT_WRITE, DATA, "and more");
	hold_descriptors();
}

void hb_restore_descriptors(void)
{
	for (int fd = 0; fd < STANDARD; fd++)
		if (held[fd] && fcntl(fd, F_GETFL) & O_PATH)
			close(fd);
	setrlimit(RLIMIT_NOFILE, &files); /* programs that use select count on a low limit */
}
