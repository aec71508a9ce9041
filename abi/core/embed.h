/* What the core's C files do for embed*.go. */
#ifndef HB_EMBED_H
#define HB_EMBED_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* embed_thread.c: between these two, a thread has the name and the blocked signals of ours, for new ones to inherit. */

struct hb_identity {
	char name[16];
	sigset_t mask;
};

void hb_borrow_thread(struct hb_identity *programs);
void hb_return_thread(const struct hb_identity *programs);

/* embed_stack.c */

/* What each of the runtime's threads has for its frames. Go code runs on other stacks, but libfabric does not. */
#define HB_THREAD_STACK ((size_t)2 << 20)

/* What glibc takes from each stack, mostly for thread-local data, with a little over. */
extern size_t hb_stack_overhead;

/* Starts a detached thread with so much stack, beside its thread-local data. Returns an error number. */
int hb_start_thread(pthread_t *thread, size_t stack, void *(*run)(void *), void *argument);

/* Gives back the pages of this thread's thread-local data that hold only zeros. */
void hb_release_tls(void);

/* If a thread with the default attributes could not run, mends those and returns their stack size. Else returns 0. */
size_t hb_mend_default_stack(void);
void hb_set_default_stack(size_t size);

/* embed_limit.c */

bool hb_can_map(size_t size, int protection);

/* Ends the job, and names the limit that kept a thread from starting. It returns only while the core is being loaded. */
void hb_lack_thread(size_t stack, int error);

/* embed_exit.c */

void hb_note_signal_mask(void);
void hb_exit_for_program(void);

#pragma GCC visibility pop

#endif
