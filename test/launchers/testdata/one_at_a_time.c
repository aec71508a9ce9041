/* Preloaded in srun, this has the components of a heterogeneous step launch in turn. Side by side
 * they race for the pmi2 plugin's one socket, and now and then srun fails before it starts a task. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

__attribute__((constructor)) static void spare_the_tasks(void) { unsetenv("LD_PRELOAD"); }

void *mpi_g_client_prelaunch(const void *step, char ***environment)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	void *(*prelaunch)(const void *, char ***) = dlsym(RTLD_NEXT, __func__);
	/* A Slurm without the race has later components wait in here for the first. */
	int late = pthread_mutex_timedlock(&turn, &(struct timespec){.tv_sec = time(NULL) + 5});
	void *state = prelaunch(step, environment);

	if (!late)
		pthread_mutex_unlock(&turn);
	return state;
}
