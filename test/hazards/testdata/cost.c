/* Measures what the embedded runtime costs a program, in CPU time. Run it bound to one core. */
#include "hazard.h"

#include <time.h>

static double cpu(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double process_cpu(void) { return cpu(CLOCK_PROCESS_CPUTIME_ID); }
static double thread_cpu(void) { return cpu(CLOCK_THREAD_CPUTIME_ID); }

static void measure_crossing(void)
{
	enum { CALLS = 100000 };
	double best = 1;

	for (int round = 0; round < 100; round++) {
		double begin = thread_cpu();
		for (int i = 0; i < CALLS; i++)
			cross();
		double each = (thread_cpu() - begin) / CALLS;
		best = each < best ? each : best;
	}
	printf("a crossing        %.1f ns\n", 1e9 * best);
}

static void measure_theft(void)
{
	enum { STEPS = 50000 };
	double all = process_cpu(), own = thread_cpu();

	for (int step = 0; step < STEPS; step++) {
		for (unsigned long i = 0, x = 1; i < 16000; i++)
			__asm__ volatile("" : "=r"(x) : "0"(x * x + 1));
		cross();
	}
	own = thread_cpu() - own;
	all = process_cpu() - all;
	printf("runtime's threads %.2f%%, with a call every %.0f us\n", 100 * (1 - own / all), 1e6 * own / STEPS);
}

int main(void)
{
	double begin = process_cpu();

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
	printf("MPI_Init          %.1f ms\n", 1e3 * (process_cpu() - begin));
	printf("resident          %llu KiB\n", read_number("/proc/self/status", "VmRSS:", 10));
	printf("of that, private  %llu KiB\n", read_number("/proc/self/status", "RssAnon:", 10));
	measure_crossing();
	measure_theft();
	return finish();
}
