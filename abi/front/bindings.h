/* A program that uses the C++ bindings keeps its own MPI's library of them. That calls the C
 * functions, except to register callbacks, for which it reaches into that MPI. */
#ifndef HB_BINDINGS_H
#define HB_BINDINGS_H

#include "private.h"

#define HB_REFUSE_BINDING(symbol, what) \
	void symbol(void) \
	{ \
		hb_die("Highball does not support " what " of the C++ bindings, which MPI 3.0 removed; use the C functions"); \
	}

#endif
