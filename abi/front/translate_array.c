/* Arrays in the standard ABI's form, for the length of one call. The core keeps none of them. */
#include "private.h"
#include "translate.h"

#include <stdlib.h>

static void *room_for(void *few, MPI_Count length, size_t size)
{
	void *all = length <= HB_FEW ? few : reallocarray(NULL, (size_t)length, size);

	if (!all)
		hb_die("%s: out of memory for an array of %lld elements", hb_call_name(), (long long)length);
	return all;
}

#define BEGIN(array, absent, count) \
	((array)->length = (absent) || (count) < 0 ? 0 : (count), \
	 (array)->all = (absent) || (count) < 0 ? NULL : room_for((array)->few, count, sizeof *(array)->few))
#define END(array) ((array)->length > HB_FEW ? free((array)->all) : (void)0)
#define EACH(i, array) for (MPI_Count i = 0; i < (array)->length; i++)

/* Every handle that comes in arrays has the type of a datatype's. */

void hb_handles_in(struct hb_handles *array, const void *own, MPI_Count length)
{
	BEGIN(array, !own, length);
	EACH(i, array)
		array->all[i] = hb_handle_in(((const abi_Datatype *)own)[i]);
}

void hb_handles_room(struct hb_handles *array, const void *own, MPI_Count length)
{
	BEGIN(array, !own, length);
	EACH(i, array)
		array->all[i] = HB_NO_HANDLE;
}

void hb_handles_out(struct hb_handles *array, void *own)
{
	if (own)
		EACH(i, array)
			if (array->all[i] != HB_NO_HANDLE)
				((abi_Datatype *)own)[i] = (abi_Datatype)hb_handle_out(array->all[i]);
	END(array);
}

void hb_requests_in(struct hb_handles *array, const abi_Request *own, MPI_Count length)
{
	BEGIN(array, !own, length);
	EACH(i, array)
		array->all[i] = hb_request_in(own[i]);
}

/* A call can only make a request null. The others are not stored: a callback may have reused
 * their places, and another thread may be reading one to cancel it. */
void hb_requests_out(struct hb_handles *array, abi_Request *own)
{
	if (own)
		EACH(i, array)
			if (array->all[i] == (uintptr_t)MPI_REQUEST_NULL)
				own[i] = ABI_REQUEST_NULL;
	END(array);
}

void hb_ints_in(struct hb_ints *array, const int *own, MPI_Count length, int (*in)(int))
{
	BEGIN(array, !own, length);
	EACH(i, array)
		array->all[i] = in(own[i]);
}

void hb_ints_room(struct hb_ints *array, const int *own, MPI_Count length)
{
	BEGIN(array, !own, length);
	EACH(i, array)
		array->all[i] = HB_UNSET;
}

void hb_ints_out(struct hb_ints *array, int *own, int (*out)(int))
{
	if (own)
		EACH(i, array)
			if (array->all[i] != HB_UNSET)
				own[i] = out(array->all[i]);
	END(array);
}

void hb_statuses_room(struct hb_statuses *array, const abi_Status *own, MPI_Count length)
{
	BEGIN(array, hb_is_ignored(own), length);
	EACH(i, array)
		hb_status_room(&array->all[i], own);
}

void hb_statuses_out(struct hb_statuses *array, abi_Status *own)
{
	EACH(i, array) {
		if (array->all[i].MPI_TAG != HB_UNSET)
			hb_mark_success(&own[i]);
		hb_status_out(&array->all[i], &own[i]);
	}
	END(array);
}
