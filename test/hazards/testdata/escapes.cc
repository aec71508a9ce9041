// Error handlers of every kind that throw, or with an argument longjmp. The program goes on after each.
#include <mpi.h>

#include <csetjmp>
#include <cstdio>

static std::jmp_buf back;
static bool jumps;
static int raised, caught;

template <typename Handle> static void escape(Handle *, int *code, ...)
{
	MPI_Error_class(*code, &raised);
	if (jumps)
		std::longjmp(back, 1);
	throw raised;
}

template <typename Call> static void expect(int error_class, Call call)
{
	try {
		if (setjmp(back) == 0)
			return (void)call();
	} catch (int) {
	}
	caught += raised == error_class;
}

int main(int argc, char **argv)
{
	static int value, sum;
	static MPI_Win win;
	static MPI_File file;
	static MPI_Session session;
	MPI_Errhandler handler;

	jumps = argv[1][0] == 'l';
	MPI_Init(&argc, &argv);
	MPI_Comm_create_errhandler(escape<MPI_Comm>, &handler);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
	MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
	MPI_Win_create_errhandler(escape<MPI_Win>, &handler);
	MPI_Win_set_errhandler(win, handler);
	MPI_File_create_errhandler(escape<MPI_File>, &handler);
	MPI_File_set_errhandler(MPI_FILE_NULL, handler);
	MPI_File_open(MPI_COMM_SELF, argv[0], MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
	MPI_Session_create_errhandler(escape<MPI_Session>, &handler);
	MPI_Session_init(MPI_INFO_NULL, handler, &session);

	for (int round = 0; round < 100; round++) {
		expect(MPI_ERR_RANK, [] { return MPI_Send(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); });
		expect(MPI_ERR_COUNT, [] { return MPI_Send(&value, -1, MPI_INT, 0, 0, MPI_COMM_WORLD); });
		expect(MPI_ERR_RMA_SYNC, [] { return MPI_Win_unlock(0, win); });
		expect(MPI_ERR_COUNT, [] { return MPI_File_read(file, &value, -1, MPI_INT, MPI_STATUS_IGNORE); });
		expect(MPI_ERR_ARG, [] { return MPI_Session_get_num_psets(session, MPI_INFO_NULL, nullptr); });
		expect(MPI_ERR_TAG, [] { return MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_TAG); });
		expect(MPI_ERR_WIN, [] { return MPI_Win_call_errhandler(win, MPI_ERR_WIN); });
		expect(MPI_ERR_IO, [] { return MPI_File_call_errhandler(file, MPI_ERR_IO); });
		expect(MPI_ERR_SESSION, [] { return MPI_Session_call_errhandler(session, MPI_ERR_SESSION); });
		MPI_Allreduce(&caught, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	}
	std::printf("%d\n", sum);
	MPI_Session_finalize(&session);
	MPI_File_close(&file);
	MPI_Win_free(&win);
	return MPI_Finalize();
}
