// Uses the C++ bindings that MPI 3.0 removed. With an argument it also registers a callback.
#include <mpi.h>

#include <cstdio>
#include <iostream>
#include <string>

static void keep(const void *, void *, int, const MPI::Datatype &) {}

int main(int argc, char **argv)
{
	MPI::Init(argc, argv);
	if (argc > 1)
		MPI::Op().Init(keep, true);

	int rank = MPI::COMM_WORLD.Get_rank(), mine[] = {rank + 1, 10}, sum[2], got[2], length;
	MPI::Intracomm reversed = MPI::COMM_WORLD.Split(0, -rank);
	MPI::Datatype pair = MPI::INT.Create_contiguous(2);
	MPI::Status status;

	pair.Commit();
	reversed.Allreduce(mine, sum, 2, MPI::INT, MPI::SUM);
	MPI::Request send = reversed.Isend(mine, 1, pair, rank, 7);
	reversed.Recv(got, 1, pair, MPI::ANY_SOURCE, MPI::ANY_TAG, status);
	send.Wait();
	pair.Free();
	reversed.Free();

	MPI::COMM_WORLD.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
	if (!std::freopen("/dev/null", "w", stderr))
		return 3;
	try {
		MPI::COMM_WORLD.Send(mine, 1, MPI::INT, 99, 0);
#if defined OPEN_MPI && !OMPI_HAVE_CXX_EXCEPTION_SUPPORT // its handler then notes the code, and says so
		if (MPI::mpi_errno != MPI::ERR_RANK)
#endif
			return 1;
	} catch (MPI::Exception &thrown) {
		if (thrown.Get_error_class() != MPI::ERR_RANK || MPI::COMM_WORLD.Get_errhandler() != MPI::ERRORS_THROW_EXCEPTIONS)
			return 2;
	}

	char version[MPI_MAX_LIBRARY_VERSION_STRING];
	MPI_Get_library_version(version, &length);
	if (rank == 0)
		std::cout << std::string(version, 8) << ' ' << sum[0] << ' ' << sum[1] << ' ' << got[0] << ' ' << status.Get_tag() << '\n';
	MPI::Finalize();
}
