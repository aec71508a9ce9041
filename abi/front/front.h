/* The front owns MPI's public symbols, and keeps the core's Go runtime out of a process
 * until a call needs it. Every public function is generated, by abi/front/gen. */
#ifndef HB_FRONT_H
#define HB_FRONT_H

#include <stdbool.h>
#include <stdint.h>

#include "standard.h"

#include "core.h"
#include "fortran_call.h"

#pragma GCC visibility push(hidden)

struct hb_thread {
	bool ready;         /* may cross: the core is loaded, and has met this thread */
	bool fortran;       /* its latest crossing is a call from Fortran */
	const char *call;   /* the thread's latest crossing, for the report of a fault */
	const void *caller; /* its return address */
};

extern __thread struct hb_thread hb_thread __attribute__((tls_model("initial-exec")));
extern struct hb_core hb_crossings;
extern int (*hb_refuse_null)(const char *call, const char *parameter, uintptr_t caller);

/* Makes this thread ready, loading the core if need be, or ends the process and says why. */
__attribute__((cold)) void hb_prepare(void);

/* Zeroes the vector registers in which ranks tend to differ. */
void hb_clear_registers(void);

#define HB_INLINE static inline __attribute__((always_inline))

/* Replaces *caller if a Fortran wrapper has left a note for this function. */
HB_INLINE bool hb_take_note(const void *function, const void **caller)
{
	if (hb_fortran_call.function != function)
		return false;
	hb_fortran_call.function = 0;
	*caller = hb_fortran_call.caller;
	return true;
}

HB_INLINE const void *hb_caller_of(const void *function, const void *caller)
{
	hb_take_note(function, &caller);
	return caller;
}

/* Records a call, and makes hb_crossings safe to use. */
HB_INLINE const void *hb_enter_as(const char *call, const void *caller, bool fortran)
{
	hb_thread.call = call;
	hb_thread.caller = caller;
	hb_thread.fortran = fortran;
	if (__builtin_expect(!hb_thread.ready, 0))
		hb_prepare();
	return caller;
}

HB_INLINE const void *hb_enter_function(const void *function, const char *call, const void *caller)
{
	bool fortran = hb_take_note(function, &caller);

	return hb_enter_as(call, caller, fortran);
}

/* These stand in the body of a public function, and return where the program called it.
 * The first also enters it. */
#define hb_enter(function) hb_enter_function(function, __func__, __builtin_return_address(0))
#define hb_caller(function) hb_caller_of(function, __builtin_return_address(0))

#pragma GCC visibility pop

#endif
