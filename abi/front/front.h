/* The front owns MPI's public symbols, and keeps the core's Go runtime out of a process
 * until a call needs it. Every public function is generated, by abi/front/gen. */
#ifndef HB_FRONT_H
#define HB_FRONT_H

#include <stdbool.h>
#include <stdint.h>

#include "standard.h"

#include "../core/invokers.h"
#include "fortran_call.h"

#pragma GCC visibility push(hidden)

#define HB_INLINE static inline __attribute__((always_inline))
#define hb_unlikely(condition) __builtin_expect(!!(condition), 0)

/* One call into the core, on the caller's stack: crossing.Frame. */
struct hb_frame {
	uintptr_t function; /* the number of its entry */
	uintptr_t caller;   /* where the program made the call, perhaps with HB_FROM_FORTRAN */
	uintptr_t arguments[];
};

#define HB_FROM_FORTRAN ((uintptr_t)1 << 63)

struct hb_thread {
	const struct hb_frame *frame;   /* the innermost call that is in the core, or null */
	bool ready;                     /* may cross: the core is loaded, and has met this thread */
	struct hb_handler_call handler; /* that the latest call has left to be made, if its function is not null */
	const char *failed;             /* the name of that call */
};

extern __thread struct hb_thread hb_thread __attribute__((tls_model("initial-exec")));

/* Runs a call in the core, which is loaded if need be, and returns its error code. */
int hb_cross(const struct hb_frame *frame);

#define HB_CROSS(...) hb_cross((const struct hb_frame *)(const uintptr_t[]){__VA_ARGS__})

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
