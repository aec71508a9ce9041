/* The dynamic linker reads its settings before it loads an audit library. To change one, the loader
 * executes the program again, before any of its code has run. */
#include "loader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define RESTARTED "HIGHBALL_RESTARTED_AS="
#define SEARCH_PATH "LD_LIBRARY_PATH="
#define PRELOAD "LD_PRELOAD="
#define HIDDEN_AUDIT "HB_AUDIT="

enum { MOST_ARGUMENT_BYTES = 8 << 20 }; /* Linux allows 6 MiB */

static size_t count(char **list)
{
	size_t n = 0;
	while (list[n])
		n++;
	return n;
}

static void *allocate(size_t size)
{
	long address = kernel(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return address < 0 ? NULL : (void *)address;
}

/* The kernel's copy of the arguments is whole even if the dynamic linker was run as the command. */
static char **read_arguments(void)
{
	char *text = allocate(MOST_ARGUMENT_BYTES);
	long fd = open_to_read("/proc/self/cmdline"), size = 0, got;

	if (!text || fd < 0)
		return NULL;
	while ((got = kernel(SYS_read, fd, (long)text + size, MOST_ARGUMENT_BYTES - size, 0, 0, 0)) > 0)
		size += got;
	close_file(fd);
	char **arguments = allocate((size_t)(size + 1) * sizeof *arguments);
	for (long at = 0, i = 0; arguments && at < size; at += (long)length(text + at) + 1)
		arguments[i++] = text + at;
	return arguments;
}

static void restart_with(char **environment, const char *setting, const char *second)
{
	static char program[PATH_MAX], name[16], mark[64];

	if (ask_valgrind(VALGRIND_IS_RUNNING, 0, 0)) /* it would be left behind */
		return;
	size_t n = count(environment);
	char **arguments = read_arguments(), **longer = allocate((n + 4) * sizeof *longer);
	if (!arguments || !longer)
		return;
	kernel(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, sizeof program - 1, 0, 0);
	kernel(SYS_prctl, PR_GET_NAME, (long)name, 0, 0, 0, 0);
	JOIN(mark, RESTARTED, name);
	for (size_t i = 0; i < n; i++)
		longer[i] = environment[i];
	longer[n++] = (char *)setting;
	if (second)
		longer[n++] = (char *)second;
	longer[n] = mark;
	kernel(SYS_execve, (long)program, (long)arguments, (long)longer, 0, 0, 0);
}

void restart(char **environment, const char *setting) { restart_with(environment, setting, NULL); }

/* The names are of one length. */
static void rename_variable(char **environment, const char *from, const char *to)
{
	for (; *environment; environment++)
		if (after(*environment, from))
			for (size_t i = 0; to[i]; i++)
				(*environment)[i] = to[i];
}

/* The loader comes back as a plain library, only to put the environment right. The dynamic linker
 * keeps the search path that it has read. */
void restart_unaudited(char **environment, const char *lib)
{
	enum { LONGEST_ENTRY = 128 << 10 };
	char *path = allocate(LONGEST_ENTRY), *preload = allocate(LONGEST_ENTRY);
	const char *users_path = variable(environment, SEARCH_PATH), *users_preload = variable(environment, PRELOAD);

	if (!path || !preload)
		return;
	join(path, LONGEST_ENTRY, (const char *const[]){SEARCH_PATH, lib, "highball/openmpi:", lib, "highball/mpich:", lib, "highball",
	                                                users_path && *users_path ? ":" : NULL, users_path, NULL});
	join(preload, LONGEST_ENTRY, (const char *const[]){PRELOAD, users_preload ? users_preload : "", ":" LOADER, NULL});
	rename_variable(environment, AUDIT, HIDDEN_AUDIT);
	restart_with(environment, path, preload);
	rename_variable(environment, HIDDEN_AUDIT, AUDIT);
}

const char *finish_restart(char **environment)
{
	size_t n = count(environment);

	if (n < 2 || !after(environment[n - 1], RESTARTED))
		return NULL;
	const char *setting = environment[n - 2];
	kernel(SYS_prctl, PR_SET_NAME, (long)after(environment[n - 1], RESTARTED), 0, 0, 0, 0);
	environment[n - 1] = NULL;
	if (!equal(setting, BIND_NOW))
		environment[n - 2] = NULL;
	if (n > 2 && after(setting, PRELOAD)) {
		environment[n - 3] = NULL;
		rename_variable(environment, HIDDEN_AUDIT, AUDIT);
	}
	return setting;
}
