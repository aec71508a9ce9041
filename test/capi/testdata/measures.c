/* Prints the size and bounds of every predefined type, and checks that the numbers around them are refused. */
#include "check.h"

static void measure(MPI_Datatype type)
{
	char name[MPI_MAX_OBJECT_NAME];
	int length, bytes = -1;
	MPI_Aint lb = -1, extent = -1;
	MPI_Count wide_bytes = -1, wide_lb = -1, wide_extent = -1;

	if (type == MPI_DATATYPE_NULL || MPI_Type_get_name(type, name, &length) != MPI_SUCCESS) {
		CHECK(MPI_Type_size(type, &bytes) == MPI_ERR_TYPE && MPI_Type_get_extent(type, &lb, &extent) == MPI_ERR_TYPE);
		CHECK(bytes == -1 && lb == -1 && extent == -1);
		return;
	}
	CHECK(MPI_Type_size(type, NULL) == MPI_ERR_ARG);
	CHECK(MPI_Type_get_extent(type, NULL, &extent) == MPI_ERR_ARG && MPI_Type_get_extent(type, &lb, NULL) == MPI_ERR_ARG);
	CHECK(MPI_Type_size(type, &bytes) == MPI_SUCCESS && MPI_Type_get_extent(type, &lb, &extent) == MPI_SUCCESS);
	CHECK(MPI_Type_size_c(type, &wide_bytes) == MPI_SUCCESS && MPI_Type_get_extent_x(type, &wide_lb, &wide_extent) == MPI_SUCCESS);
	CHECK(wide_bytes == bytes && wide_lb == lb && wide_extent == extent);
	printf("%s %d %ld %ld\n", name, bytes, (long)lb, (long)extent);
}

int main(void)
{
	start();
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	for (intptr_t offset = -1; offset < 300; offset++)
		measure((MPI_Datatype)((intptr_t)MPI_DATATYPE_NULL + offset));
	return MPI_Finalize();
}
