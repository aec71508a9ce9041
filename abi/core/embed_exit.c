/* Exits as the program's last thread would have. Its exit handlers expect a thread like its own. */
#define _GNU_SOURCE
#include "embed.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define USUAL_STACK ((size_t)8 << 20)

static sigset_t mask; /* of the last thread that called MPI */

void hb_note_signal_mask(void) { pthread_sigmask(SIG_SETMASK, NULL, &mask); }

static void *run_exit(void *unused)
{
	(void)unused;
	prctl(PR_SET_NAME, program_invocation_short_name);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	exit(0);
}

void hb_exit_for_program(void)
{
	pthread_t thread;

	if (hb_start_thread(&thread, USUAL_STACK, run_exit, NULL) != 0)
		exit(0);
}
