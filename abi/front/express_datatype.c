/* Libraries ask for the size of a predefined type once a message, or even once an element. */
#include "express_lane.h"

int hb_express_size_of(MPI_Datatype type, const void *out, const void *other_out)
{
	const struct hb_express *x = hb_express;
	uintptr_t index = type_index(type);

	if (!x || index >= sizeof x->sizes || (uintptr_t)out < LOWEST_ADDRESS || (uintptr_t)other_out < LOWEST_ADDRESS)
		return 0;
	return x->sizes[index];
}
