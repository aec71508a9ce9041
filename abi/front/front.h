/* The front owns MPI's public symbols, and keeps the core's Go runtime out of a process
 * until a call needs it. Every public function is generated, by abi/front/gen, and enters the core
 * through hb_cross. */
#ifndef HB_FRONT_H
#define HB_FRONT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "standard.h"

#include "../core/invokers.h"
#include "fortran_call.h"

#pragma GCC visibility push(hidden)

#define HB_INLINE static inline __attribute__((always_inline))
#define hb_unlikely(condition) __builtin_expect(!!(condition), 0)

/* One call into the core, on the caller's stack: crossing.Frame. */
struct __attribute__((may_alias)) hb_frame {
	uintptr_t function; /* the number of its entry */
	uintptr_t caller;   /* where the program made the call, perhaps with HB_FROM_FORTRAN */
	uintptr_t arguments[];
};

#define HB_FROM_FORTRAN ((uintptr_t)1 << 63)

/* How a goroutine of the Go runtime begins. */
struct hb_goroutine {
	char *bottom, *top, *_Atomic guard;
};

struct hb_thread {
	/* These are crossing.Fiber, and switch.S knows their offsets. */
	const struct hb_frame *_Atomic frame; /* the innermost call that is in the core, or null */
	char *sp;
	struct hb_goroutine *goroutine; /* null unless the fiber is open */
	void (*resume)(void);
	char *caller;
	const void *const *entries;
	_Atomic uint64_t on_fiber; /* counts calls */
	uint64_t wakings, by_cgo;

	/* fiber.c explains these. */
	atomic_bool hot;
	bool kept;    /* has been hot, and has not taken its fiber back since */
	bool running; /* its fiber is not suspended */
	unsigned in_a_row;

	bool ready;  /* may cross: the core is loaded, and has met this thread */
	char *stack; /* the bottom of the stack of C code that runs under the fiber, or null if there is to be no fiber */

	struct hb_handler_call handler; /* that the latest call has left to be made, if its function is not null */
	const char *failed;             /* the name of that call */
};

extern __thread struct hb_thread hb_thread __attribute__((tls_model("initial-exec")));

struct hb_outcome {
	int code;
	uintptr_t collecting; /* the collector is at work */
};

/* Has a thread's fiber run an entry on the frame that argument points to, or without one obey a command. */
struct hb_outcome hb_switch(struct hb_thread *t, uintptr_t argument, const void *entry);

/* Stands in for the fiber's resume, and calls the function that the argument names on the stack at sp. */
void hb_begin(void);

/* Calls a function of the program's. If caller is that of the fiber, it runs on the stack of the fiber's caller. */
int hb_invoke(uintptr_t function, const uintptr_t arguments[7], char *caller);

HB_INLINE void hb_set_frame(const struct hb_frame *frame)
{
	atomic_store_explicit(&hb_thread.frame, frame, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
}

HB_INLINE bool hb_is_hot(void) { return atomic_load_explicit(&hb_thread.hot, memory_order_relaxed); }

HB_INLINE struct hb_outcome hb_run(struct hb_thread *t, const struct hb_frame *frame)
{
	atomic_store_explicit(&t->on_fiber, atomic_load_explicit(&t->on_fiber, memory_order_relaxed) + 1, memory_order_relaxed);
	return hb_switch(t, (uintptr_t)frame, t->entries[frame->function]);
}

int hb_cross_by_cgo(const struct hb_frame *frame);
int hb_cross_cold(const struct hb_frame *frame);
__attribute__((cold)) void hb_cool_down(const struct hb_frame *frame);

/* Runs a call in the core, which is loaded if need be, and returns its error code. */
HB_INLINE int hb_cross(const struct hb_frame *frame)
{
	if (hb_unlikely(atomic_load_explicit(&hb_thread.frame, memory_order_relaxed)))
		return hb_cross_by_cgo(frame); /* from a callback */
	hb_set_frame(frame);
	struct hb_outcome outcome = hb_unlikely(!hb_is_hot()) ? (struct hb_outcome){hb_cross_cold(frame), 0} : hb_run(&hb_thread, frame);
	hb_set_frame(NULL);
	if (hb_unlikely(outcome.collecting) || (hb_unlikely(!hb_is_hot()) && hb_thread.kept))
		hb_cool_down(frame);
	return outcome.code;
}

/* The same, for the many functions whose time matters less than their size. */
int hb_cross_out_of_line(const struct hb_frame *frame);

#ifdef HB_HOT
#define HB_CROSS(...) hb_cross((const struct hb_frame *)(const uintptr_t[]){__VA_ARGS__})
#else
#define HB_CROSS(...) hb_cross_out_of_line((const struct hb_frame *)(const uintptr_t[]){__VA_ARGS__})
#endif

#include "core.h"

/* Zeroes the vector registers in which ranks tend to differ. */
void hb_clear_registers(void);

HB_INLINE uintptr_t hb_caller_of(const void *function, const void *caller)
{
	if (!hb_unlikely(hb_fortran_call.function == function))
		return (uintptr_t)caller;
	hb_fortran_call.function = 0;
	return (uintptr_t)hb_fortran_call.caller | HB_FROM_FORTRAN;
}

/* This stands in the body of a public function, and gives the caller for its frame. */
#define hb_caller(function) hb_caller_of(function, __builtin_return_address(0))

/* Calls the error handler that the core has left, if any, and returns the call's result in this ABI.
 * Nothing may be left to do after it, since the handler may throw or longjmp. */
int hb_run_handler(int code);

/* Ends a public function. */
HB_INLINE int hb_result(int code) { return hb_unlikely(code != MPI_SUCCESS) ? hb_run_handler(code) : MPI_SUCCESS; }

#pragma GCC visibility pop

#endif
