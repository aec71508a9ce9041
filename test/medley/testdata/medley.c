/* Random correct programs, checked by an oracle: medley FIRST_SEED SEEDS [THREADS [PAUSE_MS]]
 *
 * Every rank draws the same script from a seed, and so knows what it must receive. No step relies on
 * buffering. Each thread runs a script of its own, on communicators of its own. PAUSE_MS is the length
 * of a rare sleep, which lets the other ranks' waits grow long.
 */
#include "medley.h"

#include <pthread.h>

enum { COMMS = 6, STEPS = 60, MOST_OPEN = 8, MOST_THREADS = 64 };

_Thread_local struct progress now;

static int first_seed, seeds, pause_ms;
static MPI_Comm parents[MOST_THREADS];

void dawdle(void)
{
	if (!mine(60))
		usleep(mine(3000));
	if (pause_ms && !mine(1500))
		usleep(1000 * pause_ms);
}

static void run_script(long thread)
{
	MPI_Comm comms[COMMS];
	int colors[COMMS] = {0}, opened = 0;
	struct collective open[MOST_OPEN];
	uint64_t script = mix(now.seed * 1000L + thread);

	now.own = mix(script + rank_in(WORLD) + 1);
	for (int i = 0; i < COMMS; i++)
		MPI_Comm_dup(parents[thread], &comms[i]);
	for (now.step = 0; now.step < STEPS; now.step++) {
		now.common = mix(script + now.step * 7919);
		int i = agreed(COMMS), action = agreed(20);

		if (action == 0) { /* the old communicator may have collectives open */
			MPI_Comm_free(&comms[i]);
			colors[i] = mine(1 + agreed(3));
			MPI_Comm_split(parents[thread], colors[i], mine(4), &comms[i]);
			continue;
		}
		now.common += colors[i]; /* the parts of a split do different things */
		if (action < 9) {
			exchange_messages(comms[i]);
		} else if (action < 15) {
			bool tiny = agreed(2);
			for (int calls = tiny ? agreed(40) : 1; calls > 0; calls--) {
				struct collective c;
				begin_collective(&c, comms[i], BLOCKING, tiny);
				end_collective(&c);
			}
		} else if (action < 18) {
			begin_collective(&open[opened++], comms[i], agreed(4) ? NONBLOCKING : PERSISTENT, false);
		} else if (action < 19) {
			use_window(comms[i]);
		}
		for (bool drain = opened == MOST_OPEN || action == 19; drain && opened > 0;) {
			struct collective *c = &open[mine(opened)];
			end_collective(c);
			*c = open[--opened];
		}
	}
	while (opened > 0)
		end_collective(&open[--opened]);
	for (int i = 0; i < COMMS; i++)
		MPI_Comm_free(&comms[i]);
}

static void *run_scripts(void *thread)
{
	for (now.seed = first_seed; now.seed < first_seed + seeds; now.seed++)
		run_script((long)thread);
	return NULL;
}

int main(int argc, char **argv)
{
	int threads = argument(argc, argv, 3, 1), provided, room = 1 << 30;
	void *attached = malloc(room);
	pthread_t others[MOST_THREADS];

	first_seed = argument(argc, argv, 1, 1);
	seeds = argument(argc, argv, 2, 20);
	pause_ms = argument(argc, argv, 4, 0);
	MPI_Init_thread(NULL, NULL, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
	CHECK(threads >= 1 && threads <= MOST_THREADS);
	MPI_Buffer_attach(attached, room);
	create_operation();
	for (long t = 0; t < threads; t++)
		MPI_Comm_dup(WORLD, &parents[t]);
	for (long t = 1; t < threads; t++)
		CHECK(!pthread_create(&others[t], NULL, run_scripts, (void *)t));
	run_scripts(0);
	for (long t = 1; t < threads; t++)
		pthread_join(others[t], NULL);
	MPI_Buffer_detach(&attached, &room);
	if (rank_in(WORLD) == 0)
		puts("ok");
	return MPI_Finalize();
}
