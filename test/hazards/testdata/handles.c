/* More handles than a kind has of its own, never freed. It builds for every ABI. */
#include "hazard.h"

enum { MANY = (1 << 20) + 1000 };

static void groups_and_infos(void)
{
	static MPI_Fint numbers[MANY];
	MPI_Group group, stale;
	MPI_Info info;
	int size, class;

	start();
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	for (int i = 0; i < MANY; i++) {
		CHECK(MPI_Comm_group(MPI_COMM_WORLD, &group) == MPI_SUCCESS && MPI_Info_create(&info) == MPI_SUCCESS);
		numbers[i] = MPI_Group_c2f(group);
	}
	CHECK(MPI_Info_set(MPI_Info_f2c(MPI_Info_c2f(info)), "key", "value") == MPI_SUCCESS);
	for (int i = MANY - 1; i >= 0; i -= 997) {
		stale = group = MPI_Group_f2c(numbers[i]);
		CHECK(MPI_Group_size(group, &size) == MPI_SUCCESS && size == 1 && MPI_Group_free(&group) == MPI_SUCCESS);
		MPI_Comm_group(MPI_COMM_WORLD, &group);
		MPI_Error_class(MPI_Group_size(stale, &size), &class);
		CHECK(class == MPI_ERR_GROUP);
	}
	MPI_Error_class(MPI_Group_size(MPI_Group_f2c(MPI_Info_c2f(info)), &size), &class);
	CHECK(class == MPI_ERR_GROUP);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	CASE(groups_and_infos);
	CHECK(!"a known case");
}
