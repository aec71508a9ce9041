/* The invokers, which call the program's functions for the core, in their ABI and language.
 * Fortran takes everything by reference, and gives its result in a last argument. */
#include "private.h"
#include "translate.h"

/* Every parameter of a callback is an integer or a pointer, so it can be passed as a word. */
#define CALL(...) hb_call_back(f.function, (const uintptr_t[7]){__VA_ARGS__})
#define AT(variable) ((uintptr_t)&(variable))
#define FORTRAN(handle) AT((int){hb_to_fortran(hb_handle_out(handle))})

static uintptr_t current_fiber(void) { return (uintptr_t)&hb_thread; }

static void reduce_any(struct hb_callback f, uintptr_t in, uintptr_t inout, uintptr_t count, uintptr_t datatype)
{
	abi_Datatype own = (abi_Datatype)hb_handle_out(datatype);

	CALL(in, inout, count, f.language == HB_C ? AT(own) : FORTRAN(datatype));
}

static void reduce(struct hb_callback f, uintptr_t in, uintptr_t inout, int count, uintptr_t datatype)
{
	reduce_any(f, in, inout, AT(count), datatype);
}

static void reduce_c(struct hb_callback f, uintptr_t in, uintptr_t inout, int64_t count, uintptr_t datatype)
{
	reduce_any(f, in, inout, AT(count), datatype);
}

/* Handles other than files have one representation, so a communicator stands for them all below. */

static void defer_handler(struct hb_handler_call call)
{
	hb_thread.handler = call;
	hb_thread.failed = hb_call_name();
}

static void end_loan(const struct hb_handler_call *call)
{
	if (call->owner == HB_LENT_COMM)
		hb_core_return_comm(call->handle);
}

int hb_run_handler(int code)
{
	struct hb_callback f = hb_thread.handler.function;

	hb_thread.handler.function.function = 0;
	if (f.function == HB_THROWING_HANDLER)
		f.function = hb_throwing_handler();
	if (!f.function)
		return hb_errorcode_out(code);
	const struct hb_handler_call call __attribute__((cleanup(end_loan))) = hb_thread.handler;
	uintptr_t own = call.owner == HB_FILE ? hb_file_out(call.handle) : hb_handle_out(call.handle);
	int given = hb_errorcode_out(call.code), left = given;

	if (f.language == HB_FORTRAN)
		((void (*)(int *, int *))f.function)(&(int){hb_to_fortran(own)}, &left);
	else /* Open MPI's handlers may read the call's name, and then a null */
		((void (*)(void *, int *, ...))f.function)(call.owner == HB_FILE ? (void *)&(abi_File){(abi_File)own} : &(abi_Comm){(abi_Comm)own}, &left,
		                             hb_thread.failed, NULL);
	/* A handler may change what a failed call returns, as in MPICH and Open MPI. */
	return left == given || code == MPI_SUCCESS ? hb_errorcode_out(code) : left;
}

/* An attribute's value or a keyval's state, in the width that Fortran has for it. */
union word {
	MPI_Aint wide;
	int narrow;
};

#define WORD(value) (uintptr_t)(owner == HB_COMM_MPI1 ? &(union word){.narrow = (int)(value)} : &(union word){.wide = (MPI_Aint)(value)})

static int copy_attr(struct hb_callback f, int owner, uintptr_t handle, int keyval, uintptr_t state, uintptr_t in, uintptr_t *out, int *flag)
{
	union word copy = {0};
	int code = MPI_SUCCESS;

	keyval = hb_keyval_out(keyval);
	if (f.language == HB_C) {
		code = CALL(hb_handle_out(handle), keyval, state, in, (uintptr_t)out, (uintptr_t)flag);
	} else {
		CALL(FORTRAN(handle), AT(keyval), WORD(state), WORD(in), AT(copy), (uintptr_t)flag, AT(code));
		*out = (uintptr_t)(owner == HB_COMM_MPI1 ? copy.narrow : copy.wide);
	}
	return hb_errorcode_in(code);
}

static int delete_attr(struct hb_callback f, int owner, uintptr_t handle, int keyval, uintptr_t value, uintptr_t state)
{
	int code = MPI_SUCCESS;

	keyval = hb_keyval_out(keyval);
	if (f.language == HB_C)
		code = CALL(hb_handle_out(handle), keyval, value, state);
	else
		CALL(FORTRAN(handle), AT(keyval), WORD(value), WORD(state), AT(code));
	return hb_errorcode_in(code);
}

static int query_request(struct hb_callback f, uintptr_t state, void *standard)
{
	int code = MPI_SUCCESS;
#ifdef HB_ABI_STANDARD
	abi_Status *status = standard;
#else
	abi_Status *status = &(abi_Status){0};
	hb_status_out(standard, status);
#endif

	if (f.language == HB_C)
		code = CALL(state, (uintptr_t)status);
	else
		CALL(state, (uintptr_t)status, AT(code));
#ifndef HB_ABI_STANDARD
	hb_whole_status_in(standard, status);
#endif
	return hb_errorcode_in(code);
}

static int free_request(struct hb_callback f, uintptr_t state)
{
	int code = MPI_SUCCESS;

	if (f.language == HB_C)
		code = CALL(state);
	else
		CALL(state, AT(code));
	return hb_errorcode_in(code);
}

static int cancel_request(struct hb_callback f, uintptr_t state, int complete)
{
	int code = MPI_SUCCESS;

	if (f.language == HB_C)
		code = CALL(state, complete);
	else
		CALL(state, AT(complete), AT(code));
	return hb_errorcode_in(code);
}

#define DEFINE_CONVERT(name, count_type) \
	static int name(struct hb_callback f, uintptr_t user, uintptr_t datatype, count_type count, uintptr_t file, int64_t position, uintptr_t state) \
	{ \
		int code = MPI_SUCCESS; \
		if (f.language == HB_C) \
			code = CALL(user, hb_handle_out(datatype), count, file, position, state); \
		else \
			CALL(user, FORTRAN(datatype), AT(count), file, AT(position), AT(state), AT(code)); \
		return hb_errorcode_in(code); \
	}

DEFINE_CONVERT(convert, int)
DEFINE_CONVERT(convert_c, int64_t)

static int file_extent(struct hb_callback f, uintptr_t datatype, intptr_t *extent, uintptr_t state)
{
	int code = MPI_SUCCESS;

	if (f.language == HB_C)
		code = CALL(hb_handle_out(datatype), (uintptr_t)extent, state);
	else
		CALL(FORTRAN(datatype), (uintptr_t)extent, AT(state), AT(code));
	return hb_errorcode_in(code);
}

/* The tool interface is C's alone, and its handles are the same in every ABI. */

static void event(struct hb_callback f, uintptr_t instance, uintptr_t registration, int safety, uintptr_t state)
{
	CALL(instance, registration, hb_safety_out(safety), state);
}

static void event_free(struct hb_callback f, uintptr_t registration, int safety, uintptr_t state)
{
	CALL(registration, hb_safety_out(safety), state);
}

static void event_dropped(struct hb_callback f, int64_t count, uintptr_t registration, int source, int safety, uintptr_t state)
{
	CALL(count, registration, source, hb_safety_out(safety), state);
}

const struct hb_invokers hb_invokers = {
	current_fiber, defer_handler, reduce, reduce_c, copy_attr, delete_attr, query_request, free_request, cancel_request,
	convert, convert_c, file_extent, event, event_free, event_dropped,
};
