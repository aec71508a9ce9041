/* The translations that are neither generated nor inline. */
#include "translate.h"

#include <stdio.h>

struct hb_predefined hb_slots[HB_SLOTS];
uintptr_t hb_own[HB_PREDEFINED_LIMIT];
#ifdef HB_ABI_OPENMPI
uintptr_t hb_by_fortran[HB_KINDS][HB_FORTRAN_LIMIT];
#endif

/* Open MPI's handles are addresses, and lie in the program if it has copied the objects. So they
 * are known only now. Of several names for one thing, the first wins. */
__attribute__((constructor)) static void index_handles(void)
{
	for (const struct hb_predefined *c = hb_constants; c->standard; c++) {
		if (c->own && !hb_slot_of(c->own)->standard)
			*hb_slot_of(c->own) = *c;
		if (!hb_own[c->standard])
			hb_own[c->standard] = c->own;
#ifdef HB_ABI_OPENMPI
		if (!hb_by_fortran[c->kind][c->fortran])
			hb_by_fortran[c->kind][c->fortran] = c->own;
#endif
	}
}

/* If this ABI's MPI_ERR_LASTCODE is the larger, the numbers between the two go this far up. */
#define ASIDE (ABI_ERR_LASTCODE > MPI_ERR_LASTCODE ? ABI_ERR_LASTCODE + 1 : 0)

int hb_errorcode_in(int code)
{
	if (code >= ABI_ERR_LASTCODE)
		return (int)((unsigned)code - ABI_ERR_LASTCODE + MPI_ERR_LASTCODE);
	return code >= MPI_ERR_LASTCODE ? code + ASIDE : hb_class_in(code);
}

int hb_failure_out(int code)
{
	if (code < MPI_ERR_LASTCODE)
		return hb_class_out(code);
	return ASIDE && code >= MPI_ERR_LASTCODE + ASIDE ? code - ASIDE : code - MPI_ERR_LASTCODE + ABI_ERR_LASTCODE;
}

/* The core's part of a status, and one word that it leaves to the front. */
enum { SIZE_LOW, SIZE_HIGH, CANCELLED, GIVEN };

MPI_Status *hb_status_room(MPI_Status *status, const abi_Status *own)
{
	*status = (MPI_Status){HB_UNSET, HB_UNSET, HB_UNSET, {[SIZE_HIGH] = HB_UNSET}};
	return hb_is_ignored(own) ? NULL : status;
}

/* Nothing here depends on the values, of which the program may have set only some. */
MPI_Status *hb_status_in(MPI_Status *status, const abi_Status *own)
{
	if (!hb_status_room(status, own))
		return NULL;
#ifdef HB_ABI_MPICH
	status->MPI_internal[SIZE_LOW] = own->size_low;
	status->MPI_internal[SIZE_HIGH] = own->size_high_and_cancelled >> 1;
	status->MPI_internal[CANCELLED] = own->size_high_and_cancelled & 1;
#else
	memcpy(status->MPI_internal, own->size, sizeof own->size);
	status->MPI_internal[CANCELLED] = own->cancelled;
#endif
	status->MPI_internal[GIVEN] = true;
	return status;
}

void hb_whole_status_in(MPI_Status *status, const abi_Status *own)
{
	hb_status_in(status, own);
	status->MPI_SOURCE = hb_rank_in(own->MPI_SOURCE);
	status->MPI_TAG = hb_anytag_in(own->MPI_TAG);
	status->MPI_ERROR = hb_errorcode_in(own->MPI_ERROR);
}

void hb_status_out(const MPI_Status *status, abi_Status *own)
{
	uint64_t size;

	if (!status)
		return;
	if (status->MPI_SOURCE != HB_UNSET)
		own->MPI_SOURCE = hb_rank_out(status->MPI_SOURCE);
	if (status->MPI_TAG != HB_UNSET)
		own->MPI_TAG = hb_anytag_out(status->MPI_TAG);
	if (status->MPI_ERROR != HB_UNSET)
		own->MPI_ERROR = hb_errorcode_out(status->MPI_ERROR);
	memcpy(&size, status->MPI_internal, sizeof size);
	if (status->MPI_internal[GIVEN] || status->MPI_internal[SIZE_HIGH] != HB_UNSET)
		hb_set_size(own, size, status->MPI_internal[CANCELLED]);
}

void hb_string_out(const char *string, char *own, size_t room, int *length)
{
	size_t fits = strlen(string);

	if (fits >= room)
		for (fits = room - 1; fits && (string[fits] & 0xc0) == 0x80;) /* keep UTF-8 whole */
			fits--;
	*(char *)mempcpy(own, string, fits) = '\0';
	if (length)
		*length = (int)fits;
}

MPI_Count hb_sum(const int *lengths, int count)
{
	MPI_Count sum = 0;

	for (int i = 0; lengths && i < count; i++) {
		if (lengths[i] < 0)
			return 0; /* the core refuses it */
		sum += lengths[i];
	}
	return sum;
}

int hb_array_length(uintptr_t comm, int rule)
{
	int length = 0;

	hb_core_array_length(comm, rule, (uintptr_t)&length);
	return length;
}

bool hb_is_root(uintptr_t comm, int root)
{
	int rank;

	return hb_array_length(comm, HB_LENGTH_MEMBERS) > 0 && hb_core_Comm_rank(comm, (uintptr_t)&rank, 0) == MPI_SUCCESS && rank == root;
}

_Atomic int hb_last_used_code;

/* C gets the address of a predefined attribute's value, and may keep it. Fortran gets the value. */
void hb_mend_attribute(int keyval, void *value, uintptr_t caller)
{
	static const int small[] = {-2, -1, 0, 1, 2, 3, 4}; /* all special ranks, flavors and models */
	int (*out)(int);

	switch (keyval) {
	case MPI_HOST:
	case MPI_IO: out = hb_rank_out; break;
	case MPI_LASTUSEDCODE: out = hb_failure_out; break;
	case MPI_WIN_CREATE_FLAVOR: out = hb_flavor_out; break;
	case MPI_WIN_MODEL: out = hb_model_out; break;
	default: return;
	}
	if (caller & HB_FROM_FORTRAN) {
		*(MPI_Aint *)value = out((int)*(MPI_Aint *)value);
		return;
	}
	int standard = **(int **)value, own = out(standard);
	if (keyval == MPI_LASTUSEDCODE) {
		hb_last_used_code = own;
		*(void **)value = &hb_last_used_code;
	} else if (own != standard) {
		*(const int **)value = &small[own - small[0]];
	}
}

/* What needs translating ends the integers, whichever form of the constructor was used. */
void hb_mend_contents(uintptr_t datatype, int *integers)
{
	MPI_Count count, other;
	int combiner;

	hb_core_Type_get_envelope_c(datatype, (uintptr_t)&count, (uintptr_t)&other, (uintptr_t)&other, (uintptr_t)&other,
	                                 (uintptr_t)&combiner, 0);
	if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
		return;
	int *order = &integers[count - 1];
	*order = hb_order_out(*order);
	if (combiner == MPI_COMBINER_DARRAY) {
		int ndims = integers[2], *distributions = order - 3 * ndims, *dargs = order - 2 * ndims;
		for (int i = 0; i < ndims; i++) {
			distributions[i] = hb_distribution_out(distributions[i]);
			dargs[i] = hb_darg_out(dargs[i]);
		}
	}
}

void hb_mend_errcodes(int *codes, MPI_Count count)
{
	for (MPI_Count i = 0; codes && i < count; i++)
		codes[i] = hb_errorcode_out(codes[i]);
}

/* Takes out of the library's own hints those whose keys a program would have no room for. */
void hb_mend_info(uintptr_t info)
{
	char key[MPI_MAX_INFO_KEY];
	int count = 0;

	if (info != (uintptr_t)MPI_INFO_NULL)
		hb_core_Info_get_nkeys(info, (uintptr_t)&count, 0);
	while (count--) {
		hb_core_Info_get_nthkey(info, count, (uintptr_t)key, 0);
		if (strlen(key) >= ABI_MAX_INFO_KEY)
			hb_core_Info_delete(info, (uintptr_t)key, 0);
	}
}

/* Open MPI's header, as it is built with gfortran, has no names for these types. */
void hb_mend_fortran_info(__attribute__((unused)) uintptr_t info)
{
#ifdef HB_ABI_OPENMPI
	static const char *const keys[] = {
		"mpi_logical16_supported", "mpi_integer16_supported", "mpi_real2_supported", "mpi_complex4_supported",
	};

	for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
		hb_core_Info_set(info, (uintptr_t)keys[i], (uintptr_t)"false", 0);
#endif
}

/* Puts this ABI's name in place of the standard one's. */
void hb_mend_library_version(char *version, int *length)
{
	char text[ABI_MAX_LIBRARY_VERSION_STRING];
	const char *from = strstr(version, "standard ABI"), *to = strchr(from, ')');

	*length = snprintf(text, sizeof text, "%.*s" ABI_TITLE "'s ABI%s", (int)(from - version), version, to);
	strcpy(version, text);
}
