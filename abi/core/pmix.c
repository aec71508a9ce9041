/* Calls libpmix without its header, so that one build serves hosts with any version or none.
 * What is declared here is part of the PMIx standard's binary interface. */
#define _GNU_SOURCE
#include "pmix.h"
#include "embed.h"

#include <dlfcn.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PMIX_BOOL = 1, PMIX_STRING = 3, PMIX_INT = 6, PMIX_UINT32 = 14 };
enum { PMIX_ERROR = -1, PMIX_ERR_TYPE_MISMATCH = -18 };
enum { PMIX_GLOBAL = 3 };

enum { ABORT_PATIENCE_MS = 2000 };

struct value {
	uint16_t type;
	union {
		bool flag;
		char *string;
		int integer;
		uint32_t uint32;
		void *widest[3];
	};
};

struct info {
	char key[512];
	uint32_t flags;
	struct value value;
};

#define DIRECTIVE(name) (&(struct info){.key = name, .value = {.type = PMIX_BOOL, .flag = true}})

static struct {
	int (*Init)(struct hb_pmix_proc *, struct info *, size_t);
	int (*Put)(uint8_t scope, const char *key, struct value *);
	int (*Commit)(void);
	int (*Fence)(const struct hb_pmix_proc *, size_t, const struct info *, size_t);
	int (*Get)(const struct hb_pmix_proc *, const char *key, const struct info *, size_t, struct value **);
	int (*Abort)(int status, const char *message, struct hb_pmix_proc *, size_t);
	int (*Finalize)(const struct info *, size_t);
	const char *(*Error_string)(int);
} pmix;

static struct hb_pmix_proc self;
static atomic_int abort_socket = -1; /* its other end is await_abort's */

const char *hb_pmix_load(void)
{
	void *library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_LOCAL);

#define FIND(name) (pmix.name = dlsym(library, "PMIx_" #name))
	if (library && FIND(Init) && FIND(Put) && FIND(Commit) && FIND(Fence) && FIND(Get) && FIND(Abort) &&
	    FIND(Finalize) && FIND(Error_string))
		return NULL;
	return dlerror();
}

/* PMIx_Abort allocates and takes locks, so a signal handler leaves the call to this thread. */
static void *await_abort(void *argument)
{
	int socket = (intptr_t)argument, code;

	if (recv(socket, &code, sizeof code, MSG_WAITALL) == sizeof code)
		pmix.Abort(code, "MPI_Abort", NULL, 0);
	shutdown(socket, SHUT_RDWR); /* a forked child may hold it open */
	close(socket);
	return NULL;
}

void hb_pmix_abort(int code)
{
	struct pollfd done = {.fd = abort_socket, .events = POLLIN};

	if (done.fd >= 0 && send(done.fd, &code, sizeof code, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof code)
		poll(&done, 1, ABORT_PATIENCE_MS);
}

static int stand_by_to_abort(void)
{
	pthread_t thread;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return PMIX_ERROR;
	if (hb_start_thread(&thread, HB_THREAD_STACK, await_abort, (void *)(intptr_t)ends[1]) != 0) {
		close(ends[0]);
		close(ends[1]);
		return PMIX_ERROR;
	}
	abort_socket = ends[0];
	return 0;
}

/* The threads that start here must inherit neither the program's signals nor its floating-point traps. */
int hb_pmix_init(struct hb_pmix_proc *proc)
{
	sigset_t all, mask;
	fenv_t environment;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	feholdexcept(&environment);
	int status = pmix.Init(&self, NULL, 0);
	if (status == 0)
		status = stand_by_to_abort();
	fesetenv(&environment);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	*proc = self;
	return status;
}

int hb_pmix_put(const char *key, const char *value)
{
	return pmix.Put(PMIX_GLOBAL, key, &(struct value){.type = PMIX_STRING, .string = (char *)value});
}

int hb_pmix_fence(void)
{
	int status = pmix.Commit();

	return status != 0 ? status : pmix.Fence(NULL, 0, DIRECTIVE("pmix.collect"), 1);
}

int hb_pmix_get(uint32_t rank, const char *key, char *text, size_t size)
{
	struct hb_pmix_proc proc = self;
	struct value *value;

	proc.rank = rank;
	int status = pmix.Get(&proc, key, DIRECTIVE("pmix.immediate"), 1, &value);
	if (status != 0)
		return status;
	switch (value->type) {
	case PMIX_STRING:
		snprintf(text, size, "%s", value->string ? value->string : "");
		free(value->string);
		break;
	case PMIX_INT:
		snprintf(text, size, "%d", value->integer);
		break;
	case PMIX_UINT32:
		snprintf(text, size, "%u", value->uint32);
		break;
	default:
		status = PMIX_ERR_TYPE_MISMATCH;
	}
	free(value);
	return status;
}

int hb_pmix_finalize(void)
{
	close(atomic_exchange(&abort_socket, -1)); /* which ends await_abort */
	return pmix.Finalize(NULL, 0);
}

const char *hb_pmix_describe(int status)
{
	return pmix.Error_string(status);
}
