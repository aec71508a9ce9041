/* The core never calls a program's function itself. It calls the front's invoker for that kind
 * of callback, with the values of the standard ABI, and gets those back. */
#ifndef HB_INVOKERS_H
#define HB_INVOKERS_H

#include <stdint.h>

enum hb_language { HB_C, HB_FORTRAN };

/* What a handle names. MPI-1's attribute callbacks take default integers in Fortran. A lent
 * communicator is one that the program has freed, and its handle lasts until the front returns it. */
enum hb_owner { HB_COMM, HB_COMM_MPI1, HB_LENT_COMM, HB_DATATYPE, HB_FILE, HB_SESSION, HB_WIN };

struct hb_callback {
	uintptr_t function;
	int language;
};

enum { HB_THROWING_HANDLER = 1 }; /* stands for the function of MPI::ERRORS_THROW_EXCEPTIONS */

struct hb_handler_call {
	struct hb_callback function;
	uintptr_t handle;
	int owner, code;
};

/* Attribute values and states are pointers to C, and integers to Fortran. */
struct hb_invokers {
	/* This thread's crossing.Fiber, open or not. */
	uintptr_t (*current_fiber)(void);
	/* Has an error handler called when the current call has left Go. */
	void (*defer_handler)(struct hb_handler_call);

	void (*reduce)(struct hb_callback, uintptr_t in, uintptr_t inout, int count, uintptr_t datatype);
	void (*reduce_c)(struct hb_callback, uintptr_t in, uintptr_t inout, int64_t count, uintptr_t datatype);

	int (*copy_attr)(struct hb_callback, int owner, uintptr_t handle, int keyval, uintptr_t state, uintptr_t in,
			 uintptr_t *out, int *flag);
	int (*delete_attr)(struct hb_callback, int owner, uintptr_t handle, int keyval, uintptr_t value, uintptr_t state);

	int (*query_request)(struct hb_callback, uintptr_t state, void *status);
	int (*free_request)(struct hb_callback, uintptr_t state);
	int (*cancel_request)(struct hb_callback, uintptr_t state, int complete);

	int (*convert)(struct hb_callback, uintptr_t user, uintptr_t datatype, int count, uintptr_t file, int64_t position,
		       uintptr_t state);
	int (*convert_c)(struct hb_callback, uintptr_t user, uintptr_t datatype, int64_t count, uintptr_t file,
			 int64_t position, uintptr_t state);
	int (*file_extent)(struct hb_callback, uintptr_t datatype, intptr_t *extent, uintptr_t state);

	void (*event)(struct hb_callback, uintptr_t event, uintptr_t registration, int safety, uintptr_t state);
	void (*event_free)(struct hb_callback, uintptr_t registration, int safety, uintptr_t state);
	void (*event_dropped)(struct hb_callback, int64_t count, uintptr_t registration, int source, int safety,
			      uintptr_t state);
};

#endif
