/* What the front's hand-written files share. docs/guest-runtime.md explains the whole. */
#ifndef HB_PRIVATE_H
#define HB_PRIVATE_H

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>

#include "front.h"

#pragma GCC visibility push(hidden)

/* state.c */

enum hb_phase { HB_NEW, HB_INITIALIZED, HB_FINALIZED };

extern struct hb_world {
	_Atomic(enum hb_phase) phase; /* stored last: the rest is valid unless this is HB_NEW */
	int rank;
	atomic_bool joined; /* the process is a rank of a job, for the world or for sessions */
} hb_world;

/* abort.c; all are async-signal-safe. */

/* Writes one line to standard error, in one piece, after the rank. */
__attribute__((format(printf, 1, 2))) void hb_say(const char *format, ...);

/* Notes the launcher's socket, before the program can change its environment. */
void hb_find_launcher(void);

/* Notes the socket that the core has joined through, unless it is -1: a wrapper may have closed the other. */
void hb_follow_launcher(int fd);

/* Ends the job. */
_Noreturn void hb_abort(int code);

#define hb_die(...) (hb_say(__VA_ARGS__), hb_abort(MPI_ERR_OTHER))

/* fiber.c */

/* Call before the core is loaded. The others are about this thread. */
void hb_prepare_keeper(void);

/* Returns false if the runtime is not as the fiber assumes. */
bool hb_open_fiber(char *stack_top);
void hb_close_fiber(void);
int hb_cross_on_fiber(const struct hb_frame *frame);

/* Keeps the fiber of any other thread from holding up this one's call. */
void hb_note_caller(void);

/* thread.c */

extern atomic_bool hb_fiber_wanted;

/* Calls a function of the program's, on the stack from which that called MPI. */
int hb_call_back(uintptr_t function, const uintptr_t arguments[7]);

/* The name of the call that this thread is in. */
const char *hb_call_name(void);

/* callback.c */

extern const struct hb_invokers hb_invokers;

/* load.c */

extern const char hb_core_folder[]; /* generated: the way from this front to the core */

/* Where the core is, and what it exports. */
extern struct hb_loaded {
	char directory[PATH_MAX]; /* holds the core */
	uintptr_t code, code_size;
	void (*keep_signals_blocked)(void);
	int (*call)(const struct hb_frame *);
	void (*serve)(struct hb_thread *);
	void (*start_helper)(void *(*run)(void *));
	void (*pmix_abort)(int code); /* plain C, and async-signal-safe */
} hb_loaded;

/* Loads the core, on a thread that has every signal blocked. */
void hb_load(void);

/* limits.c: between these two, the runtime can start and keeps clear of the standard descriptors.
 * The first ends the process if a limit is too low. */

void hb_make_room(void);
void hb_restore_descriptors(void);

/* settings.c: between these two, the runtime can't see the program's GO* variables. */

void hb_hide_go_settings(void);
void hb_restore_go_settings(void);

/* fault.c: the first notes the program's handlers, and the second displaces the runtime's. */

void hb_save_handlers(void);
void hb_install_handlers(void);

#pragma GCC visibility pop

#endif
