#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "section.h"

enum { most_dimensions = 15 };

static ptrdiff_t extent_of(const struct hb_array *array, int d)
{
	return array->dimension[d].upper - array->dimension[d].lower + 1;
}

static ptrdiff_t stride_of(const struct hb_array *array, int d)
{
	return array->dimension[d].stride * array->span;
}

/* Returns 0 for an assumed-size array too, whose last extent is -1 and which has no gaps. */
static ptrdiff_t elements_in(const struct hb_array *array)
{
	ptrdiff_t elements = 1;
	for (int d = 0; d < array->rank; d++)
		elements *= extent_of(array, d) > 0 ? extent_of(array, d) : 0;
	return elements;
}

bool hb_is_contiguous(const struct hb_array *array)
{
	if (!array->first || array->element_size == 0 || elements_in(array) == 0)
		return true;
	ptrdiff_t bytes = array->element_size;
	for (int d = 0; d < array->rank; d++) {
		if (extent_of(array, d) > 1 && stride_of(array, d) != bytes)
			return false;
		bytes *= extent_of(array, d);
	}
	return true;
}

static inline void copy_each(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, ptrdiff_t count, size_t size)
{
	for (ptrdiff_t i = 0; i < count; i++)
		memcpy(to + i * to_stride, from + i * from_stride, size);
}

/* With a size that the compiler knows, an element takes a load and a store rather than a call. */
static void copy_row(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, ptrdiff_t count, size_t size)
{
	if (to_stride == from_stride)
		memcpy(to, from, count * size);
	else if (size == 4)
		copy_each(to, to_stride, from, from_stride, count, 4);
	else if (size == 8)
		copy_each(to, to_stride, from, from_stride, count, 8);
	else if (size == 16)
		copy_each(to, to_stride, from, from_stride, count, 16);
	else
		copy_each(to, to_stride, from, from_stride, count, size);
}

/* Copies between packed and the dimensions up to d at place, and returns the end of packed. */
static char *copy(const struct hb_array *array, int d, char *place, char *packed, bool in)
{
	ptrdiff_t extent = extent_of(array, d), stride = stride_of(array, d), size = array->element_size;
	if (d > 0) {
		for (ptrdiff_t i = 0; i < extent; i++)
			packed = copy(array, d - 1, place + i * stride, packed, in);
		return packed;
	}
	if (in)
		copy_row(packed, size, place, stride, extent, size);
	else
		copy_row(place, stride, packed, size, extent, size);
	return packed + extent * size;
}

/* A buffer that MPI only writes is copied in too, since a message may not fill it. */
void *hb_copy_in(struct hb_scratch *scratch, const struct hb_array *array)
{
	if (hb_is_contiguous(array))
		return hb_buffer(array->first);
	char *packed = hb_take(scratch, elements_in(array), array->element_size);
	copy(array, array->rank - 1, array->first, packed, true);
	return packed;
}

void hb_copy_out(const struct hb_array *array, const void *buffer)
{
	if (!hb_is_contiguous(array))
		copy(array, array->rank - 1, array->first, (char *)buffer, false);
}

/* Items of the call's datatype, seen as an array whose first axis runs through one element. */
struct axis {
	MPI_Count extent;
	MPI_Aint stride;
};

/* Describes the first count items: some whole slabs along the last axis, then some along the
 * axis before it, and so on. */
static MPI_Datatype leading_items(const struct axis *axes, int rank, MPI_Count count, MPI_Datatype item)
{
	MPI_Datatype slabs[most_dimensions + 1] = { item }, pieces[most_dimensions + 1], made;
	MPI_Count slab_items[most_dimensions + 1] = { 1 };
	for (int d = 1; d < rank; d++) {
		PMPI_Type_create_hvector(axes[d - 1].extent, 1, axes[d - 1].stride, slabs[d - 1], &slabs[d]);
		slab_items[d] = slab_items[d - 1] * axes[d - 1].extent;
	}

	MPI_Aint offsets[most_dimensions + 1], offset = 0;
	int ones[most_dimensions + 1], used = 0;
	for (int d = rank - 1; d >= 0; d--) {
		MPI_Count whole = count / slab_items[d];
		if (whole == 0)
			continue;
		PMPI_Type_create_hvector(whole, 1, axes[d].stride, slabs[d], &pieces[used]);
		offsets[used] = offset;
		ones[used++] = 1;
		offset += whole * axes[d].stride;
		count %= slab_items[d];
	}
	PMPI_Type_create_struct(used, ones, offsets, pieces, &made);
	PMPI_Type_commit(&made);

	for (int i = 0; i < used; i++)
		PMPI_Type_free(&pieces[i]);
	for (int d = 1; d < rank; d++)
		PMPI_Type_free(&slabs[d]);
	return made;
}

/* Returns NULL, or why no datatype can stand for count of datatype in the section. */
static const char *make_type(const struct hb_array *array, MPI_Count count, MPI_Datatype datatype, MPI_Datatype *made)
{
	MPI_Aint lb, extent, true_lb, true_extent, element = array->element_size;
	if (datatype == MPI_DATATYPE_NULL || PMPI_Type_get_extent(datatype, &lb, &extent) != MPI_SUCCESS)
		return "the datatype is not valid";
	PMPI_Type_get_true_extent(datatype, &true_lb, &true_extent);
	if (extent <= 0 || element % extent != 0 || true_lb < 0 || true_lb + true_extent > extent)
		return "the datatype reaches over more than one of its elements";
	if (count > elements_in(array) * (element / extent))
		return "the count is more than it holds";

	struct axis axes[most_dimensions + 1] = { { element / extent, extent } };
	for (int d = 0; d < array->rank; d++)
		axes[d + 1] = (struct axis){ extent_of(array, d), stride_of(array, d) };
	for (int d = 0; d <= array->rank; d++)
		if (axes[d].extent > INT_MAX)
			return "one of its dimensions has 2^31 elements or more";
	*made = leading_items(axes, array->rank + 1, count, datatype);
	return NULL;
}

struct hb_section hb_describe(const struct hb_array *array, MPI_Count count, MPI_Datatype datatype)
{
	struct hb_section section = { count, datatype, false, NULL };
	if (count > 0 && !hb_is_contiguous(array)) {
		section.refusal = make_type(array, count, datatype, &section.datatype);
		section.made = !section.refusal;
		section.count = 1;
	}
	return section;
}

void hb_forget(struct hb_section *section)
{
	if (section->made)
		PMPI_Type_free(&section->datatype);
}

int hb_section_error(const char *call, const char *parameter, const char *reason)
{
	char text[MPI_MAX_ERROR_STRING];
	snprintf(text, sizeof text, "%s: %s is an array section with gaps, and %s; pass a contiguous array",
		 call, parameter, reason ? reason : "this call goes on using it after it returns");
	int code;
	if (PMPI_Add_error_code(MPI_ERR_BUFFER, &code) != MPI_SUCCESS)
		return MPI_ERR_BUFFER;
	PMPI_Add_error_string(code, text);
	return code;
}
