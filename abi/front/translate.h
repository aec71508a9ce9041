/* Translates between the standard ABI, which the core speaks, and the ABI that this file is
 * compiled for, whose types and constants abi.h calls abi_Name and ABI_NAME. "In" is towards the
 * core. abi.h also has the translations of integers, which are generated. */
#ifndef HB_TRANSLATE_H
#define HB_TRANSLATE_H

#include <string.h>

#include "abi.h"
#include "facts.h"
#include "memo.h"

#pragma GCC visibility push(hidden)

#ifdef HB_ABI_STANDARD

#define ABI_MARK 0
#define ABI_BITS(handle) ((uintptr_t)(handle))
#define hb_handle_in(handle) ((uintptr_t)(handle))
#define hb_handle_out(handle) ((uintptr_t)(handle))
#define hb_request_in hb_handle_in
#define hb_request_out hb_handle_out
#define hb_file_out hb_handle_out
#define hb_errorcode_in(code) (code)
#define hb_errorcode_out(code) (code)

#else

/* A predefined handle is looked up. Any other is the core's with the ABI_MARK bit set, so it
 * needs no table, and what is neither reaches the core as a handle that it refuses. */

enum { HB_SLOTS = 1024 };

extern struct hb_predefined {
	uintptr_t own;
	uint16_t standard, kind;
	int fortran;
} hb_slots[HB_SLOTS];                             /* by a hash of own */
extern uintptr_t hb_own[HB_PREDEFINED_LIMIT];     /* by the standard handle */
extern const struct hb_predefined hb_constants[]; /* generated; the last is all zero */

/* Returns the slot of a predefined handle, or the empty one where it would go. */
static inline struct hb_predefined *hb_slot_of(uintptr_t own)
{
	unsigned i = (uint32_t)own * 0x9e3779b1u >> 22;

	while (__builtin_expect(hb_slots[i].own != own && hb_slots[i].standard, 0))
		i = (i + 1) % HB_SLOTS;
	return &hb_slots[i];
}

static inline uintptr_t hb_look_up(uintptr_t own) { return hb_slot_of(own)->standard ?: own ^ ABI_MARK; }

static inline uintptr_t hb_handle_out(uintptr_t handle)
{
	return handle < HB_PREDEFINED_LIMIT && hb_own[handle] ? hb_own[handle] : handle ^ ABI_MARK;
}

#define hb_handle_in(handle) hb_look_up(ABI_BITS(handle))

/* MPICH's pair types have the mark too, and the bits of some of the core's communicators. */
static inline uintptr_t hb_comm_in(abi_Comm c) { return ABI_BITS(c) & ABI_MARK ? ABI_BITS(c) ^ ABI_MARK : hb_handle_in(c); }
#define hb_comm_out hb_handle_out

/* These have one predefined handle each, and MPICH's are not unique: 0, and MPI_MESSAGE_NULL. */

static inline uintptr_t hb_request_in(abi_Request r) { return r == ABI_REQUEST_NULL ? (uintptr_t)MPI_REQUEST_NULL : ABI_BITS(r) ^ ABI_MARK; }
static inline uintptr_t hb_request_out(uintptr_t r) { return r == (uintptr_t)MPI_REQUEST_NULL ? ABI_BITS(ABI_REQUEST_NULL) : r ^ ABI_MARK; }
static inline uintptr_t hb_file_in(abi_File f) { return f == ABI_FILE_NULL ? (uintptr_t)MPI_FILE_NULL : ABI_BITS(f) ^ ABI_MARK; }
static inline uintptr_t hb_file_out(uintptr_t f) { return f == (uintptr_t)MPI_FILE_NULL ? ABI_BITS(ABI_FILE_NULL) : f ^ ABI_MARK; }

#ifdef HB_ABI_MPICH

/* MPI_IN_PLACE and MPI_BUFFER_AUTOMATIC are the negatives of the standard's. */
static inline void *hb_buffer_in(const void *p) { return (void *)((uintptr_t)p >= (uintptr_t)ABI_BUFFER_AUTOMATIC ? -(uintptr_t)p : (uintptr_t)p); }

#else

#define hb_buffer_in(p) ((void *)(p))

enum { HB_FORTRAN_LIMIT = 128 };
extern uintptr_t hb_by_fortran[HB_KINDS][HB_FORTRAN_LIMIT];

#endif

/* Classes are renamed, and the program's own codes follow each ABI's MPI_ERR_LASTCODE. A number
 * that is no code comes back as it went in, since callbacks return what they like. */
int hb_errorcode_in(int code);
int hb_failure_out(int code);

static inline int hb_errorcode_out(int code) { return code == MPI_SUCCESS ? code : hb_failure_out(code); }

/* A result starts as one of these, and reaches the program only if the core has changed it. */
#define HB_UNSET INT32_MIN
#define HB_NO_HANDLE UINTPTR_MAX

/* translate_array.c. An array is null if the program's is, or if the length is negative. */

enum { HB_FEW = 64 }; /* that need no allocation */

struct hb_handles {
	uintptr_t *all, few[HB_FEW];
	MPI_Count length;
};

struct hb_ints {
	int *all, few[HB_FEW];
	MPI_Count length;
};

struct hb_statuses {
	MPI_Status *all, few[HB_FEW];
	MPI_Count length;
};

/* An array is begun with _in or _room, and ended with _out, which stores nothing in null. */

void hb_handles_in(struct hb_handles *array, const void *own, MPI_Count length);
void hb_handles_room(struct hb_handles *array, const void *own, MPI_Count length);
void hb_handles_out(struct hb_handles *array, void *own);
void hb_requests_in(struct hb_handles *array, const abi_Request *own, MPI_Count length);
void hb_requests_out(struct hb_handles *array, abi_Request *own);
void hb_ints_in(struct hb_ints *array, const int *own, MPI_Count length, int (*in)(int));
void hb_ints_room(struct hb_ints *array, const int *own, MPI_Count length);
void hb_ints_out(struct hb_ints *array, int *own, int (*out)(int));
void hb_statuses_room(struct hb_statuses *array, const abi_Status *own, MPI_Count length);
void hb_statuses_out(struct hb_statuses *array, abi_Status *own);

/* translate.c. The first two return the standard status, or null if the program's is to be ignored. */

MPI_Status *hb_status_room(MPI_Status *status, const abi_Status *own);
MPI_Status *hb_status_in(MPI_Status *status, const abi_Status *own); /* only what is opaque */
void hb_whole_status_in(MPI_Status *status, const abi_Status *own);
void hb_status_out(const MPI_Status *status, abi_Status *own);

/* Copies a result, which may not fit, and mends its length. */
void hb_string_out(const char *string, char *own, size_t room, int *length);

/* What the lengths of some arrays follow from. */

int hb_array_length(uintptr_t comm, int rule); /* 0 for a bad comm */
MPI_Count hb_sum(const int *lengths, int count);
bool hb_is_root(uintptr_t comm, int root);

/* Results whose meaning depends on other arguments. The generator says which call needs which. */

extern _Atomic int hb_last_used_code;
void hb_mend_attribute(int keyval, void *value, uintptr_t caller);
void hb_mend_contents(uintptr_t datatype, int *integers);
void hb_mend_errcodes(int *codes, MPI_Count count);
void hb_mend_fortran_info(uintptr_t info);
void hb_mend_info(uintptr_t info);
void hb_mend_library_version(char *version, int *length);

#endif

/* The function behind MPI::ERRORS_THROW_EXCEPTIONS, if any. MPICH's bindings throw when a call returns. */
#ifdef HB_ABI_OPENMPI
uintptr_t hb_throwing_handler(void);
#else
#define hb_throwing_handler() 0
#endif

/* Fortran's handles. Only Open MPI has numbers of their own for the predefined ones. */

#ifdef HB_ABI_OPENMPI
static inline int hb_to_fortran(uintptr_t own) { return own & ABI_MARK ? (int)own : hb_slot_of(own)->standard ? hb_slot_of(own)->fortran : -1; }
#define hb_from_fortran(type, i) ((abi_##type)((unsigned)(i) < HB_FORTRAN_LIMIT ? hb_by_fortran[HB_KIND_##type][i] : (unsigned)(i) | ABI_MARK))
#else
static inline int hb_to_fortran(uintptr_t own) { return (int)own; }
#define hb_from_fortran(type, i) ((abi_##type)(uintptr_t)(unsigned)(i))
#endif

static inline bool hb_is_ignored(const abi_Status *status) { return (uintptr_t)status <= (uintptr_t)ABI_STATUS_IGNORE; }

/* The standard leaves MPI_ERROR alone in an array of statuses that all succeeded. MPICH and Open MPI
 * set it, and programs built for them read it. */
static inline void hb_mark_success(abi_Status *in_array)
{
#ifdef HB_ABI_STANDARD
	(void)in_array;
#else
	in_array->MPI_ERROR = MPI_SUCCESS;
#endif
}

static inline void hb_set_size(abi_Status *status, uint64_t size, bool cancelled)
{
#ifdef HB_ABI_MPICH
	status->size_low = (uint32_t)size;
	status->size_high_and_cancelled = (uint32_t)(size >> 32) << 1 | cancelled;
#elif defined HB_ABI_OPENMPI
	memcpy(status->size, &size, sizeof size);
	status->cancelled = cancelled;
#else
	memcpy(status->MPI_internal, &size, sizeof size);
	status->MPI_internal[2] = cancelled;
#endif
}

#pragma GCC visibility pop

#endif
