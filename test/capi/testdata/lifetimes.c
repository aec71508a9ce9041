/* Objects that outlive their handles, and requests between their uses, on two ranks. */
#include "check.h"

static MPI_Datatype pair, lent;

static void add_pairs(void *in, void *inout, int *count, MPI_Datatype *type)
{
	int bytes;

	if (pair != MPI_DATATYPE_NULL) /* as another thread might */
		MPI_Type_free(&pair);
	CHECK(MPI_Type_size(lent = *type, &bytes) == MPI_SUCCESS && bytes == 2 * sizeof(int));
	for (int i = 0; i < 2 * *count; i++)
		((int *)inout)[i] += ((int *)in)[i];
}

static void make_pair(void)
{
	MPI_Type_contiguous(2, MPI_INT, &pair);
	MPI_Type_commit(&pair);
}

static void freed_datatype(void)
{
	int in[] = {rank, 10}, out[2], bytes;
	MPI_Request request;
	MPI_Op op;

	MPI_Op_create(add_pairs, 1, &op);
	make_pair();
	MPI_Allreduce_init(in, out, 1, pair, op, WORLD, MPI_INFO_NULL, &request);
	MPI_Type_free(&pair);
	for (in[1] = 1; in[1] < 4; in[1]++) {
		MPI_Start(&request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		CHECK_INTS(out, 1, 2 * in[1]);
	}
	MPI_Request_free(&request);

	make_pair();
	MPI_Reduce_local((int[]){1, 1}, out, 1, pair, op);
	CHECK_INTS(out, 2, 7);
	CHECK(MPI_Type_size(lent, &bytes) == MPI_ERR_TYPE);
}

static int handled_code;
static char handled_name[MPI_MAX_OBJECT_NAME];

static void note(MPI_Comm *comm, int *code, ...)
{
	int length;

	handled_code = *code;
	CHECK(MPI_Comm_get_name(*comm, handled_name, &length) == MPI_SUCCESS);
}

static void freed_handler_and_communicator(void)
{
	MPI_Errhandler handler, original, first, second;
	MPI_Request request;
	MPI_Comm comm;
	int x;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_name(comm, "gone");
	MPI_Comm_create_errhandler(note, &handler);
	MPI_Comm_set_errhandler(comm, original = handler);
	MPI_Errhandler_free(&handler);
	CHECK(MPI_Comm_set_errhandler(WORLD, original) == MPI_ERR_ERRHANDLER);
	MPI_Comm_get_errhandler(comm, &first);
	MPI_Comm_get_errhandler(comm, &second);
	CHECK(first == original && second == original);
	CHECK(MPI_Errhandler_free(&first) == MPI_SUCCESS && MPI_Errhandler_free(&second) == MPI_SUCCESS);

	MPI_Irecv(&x, 1, MPI_INT, 1 - rank, 0, comm, &request);
	MPI_Send((int[]){1, 2}, 2, MPI_INT, 1 - rank, 0, comm);
	MPI_Comm_free(&comm);
	CHECK(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE) == MPI_ERR_IN_STATUS);
	CHECK(handled_code == MPI_ERR_TRUNCATE && !strcmp(handled_name, "gone"));
}

static void inactive_request(void)
{
	MPI_Request request;
	MPI_Status s;
	int x = 0;

#define GIVES_EMPTY(call) \
	(memset(&s, 77, sizeof s), \
	 CHECK(call == MPI_SUCCESS && s.MPI_SOURCE == MPI_ANY_SOURCE && s.MPI_TAG == MPI_ANY_TAG && s.MPI_ERROR == MPI_SUCCESS))
	MPI_Send_init(&x, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
	GIVES_EMPTY(MPI_Wait(&request, &s));
	GIVES_EMPTY(MPI_Test(&request, &x, &s));
	GIVES_EMPTY(MPI_Request_get_status(request, &x, &s));
	GIVES_EMPTY(MPI_Waitall(1, &request, &s));
	GIVES_EMPTY(MPI_Testall(1, &request, &x, &s));
	GIVES_EMPTY(MPI_Waitany(1, &request, &x, &s));
	MPI_Start(&request);
	s.MPI_ERROR = 77;
#ifdef FOREIGN
	CHECK(MPI_Waitall(1, &request, &s) == MPI_SUCCESS && s.MPI_ERROR == MPI_SUCCESS);
#else
	CHECK(MPI_Waitall(1, &request, &s) == MPI_SUCCESS && s.MPI_ERROR == 77);
#endif
	MPI_Request_free(&request);
}

int main(void)
{
	start();
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	freed_datatype();
	freed_handler_and_communicator();
	inactive_request();
	return MPI_Finalize();
}
