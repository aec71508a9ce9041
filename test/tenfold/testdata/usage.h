/* What a rank has used of the machine. */
#include "../../capi/testdata/check.h"

#include <time.h>

static inline double cpu_seconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec + used.tv_nsec / 1e9;
}

/* Returns a figure of /proc/self/status in bytes: "VmRSS" is what is resident, and "VmHWM" its peak. */
static inline double memory(const char *figure)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = -1;

	while (kib < 0 && fgets(line, sizeof line, status))
		if (!strncmp(line, figure, strlen(figure)))
			kib = atol(line + strlen(figure) + 1);
	fclose(status);
	CHECK(kib >= 0);
	return 1024.0 * kib;
}

static inline double highest(double own)
{
	MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, WORLD);
	return own;
}

static inline void *touched(size_t bytes)
{
	return memset(malloc(bytes), -1, bytes);
}

/* A row in a table of cases */
#define CASE(function) {#function, function}
