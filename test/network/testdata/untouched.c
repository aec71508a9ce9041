/* Fails if MPI_Init leaves the process a handler or a variable of libfabric's. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ours(int signo) { (void)signo; }

int main(void)
{
	int faults = 0;

	signal(SIGTERM, ours);
	MPI_Init(NULL, NULL);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int signo = 1; signo < NSIG; signo++) {
		struct sigaction action;
		Dl_info owner;

		if (sigaction(signo, NULL, &action) != 0)
			continue;
		const char *library = dladdr((void *)action.sa_handler, &owner) ? basename(owner.dli_fname) : "";
		if (signo == SIGTERM ? action.sa_handler != ours
		                     : strstr(library, "fabric") || strstr(library, "psm") || strstr(library, "infinipath"))
			faults += printf("signal %d has another's handler\n", signo);
	}
	if (getenv("FI_MR_CACHE_MONITOR"))
		faults += printf("FI_MR_CACHE_MONITOR is set\n");
	MPI_Finalize();
	return faults != 0;
}
