/* Stacks: the library's, under the limits that a test sets and with TLS_MIB of thread-local data, and its callers'. */
#include "hazard.h"

#include <limits.h>

#if TLS_MIB
__thread char scratch[TLS_MIB << 20];
#endif

static size_t default_stack(void)
{
	pthread_attr_t attributes;
	size_t size;

	CHECK(pthread_getattr_default_np(&attributes) == 0 && pthread_attr_getstacksize(&attributes, &size) == 0);
	return size;
}

static void *use_mpi(void *unused)
{
	static int out[1 << 16], in[1 << 16];
	size_t programs = default_stack();

	out[0] = start() + 1;
	churn(10000);
	MPI_Allreduce(out, in, 1 << 16, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	CHECK(in[0] == 3 && default_stack() == programs);
	MPI_Finalize();
	return unused;
}

static void on_main(void) { use_mpi(NULL); }

static void on_smallest_stack(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
	CHECK(pthread_create(&thread, &attributes, use_mpi, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* Only the main thread's copy of the data may be resident. */
static void one_copy(void)
{
	use_mpi(NULL);
	CHECK(read_number("/proc/self/status", "RssAnon:", 10) < (2 * TLS_MIB + 16) << 10);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	CASE(on_main);
	CASE(on_smallest_stack);
	CASE(one_copy);
	CHECK(!"a known case");
}
