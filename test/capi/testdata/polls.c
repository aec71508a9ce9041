/* A poll that has found nothing many times sees whatever happens next. */
#include "check.h"

#include <pthread.h>

enum { IPROBE, IMPROBE, TEST, TESTALL, TESTANY, TESTSOME, KINDS, VAIN = 50 };

static MPI_Request request;
static int got;

static void begin(int kind, int source, int tag)
{
	got = -1;
	if (kind >= TEST)
		MPI_Irecv(&got, 1, MPI_INT, source, tag, WORLD, &request);
}

static int found(int kind, int source, int tag)
{
	MPI_Message message;
	int flag, index;

	switch (kind) {
	case IPROBE:
		MPI_Iprobe(source, tag, WORLD, &flag, MPI_STATUS_IGNORE);
		if (flag)
			MPI_Recv(&got, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE);
		break;
	case IMPROBE:
		MPI_Improbe(source, tag, WORLD, &flag, &message, MPI_STATUS_IGNORE);
		if (flag)
			MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
		break;
	case TEST:
		MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
		break;
	case TESTALL:
		MPI_Testall(1, &request, &flag, (MPI_Status[1]){0});
		break;
	case TESTANY:
		MPI_Testany(1, &request, &index, &flag, MPI_STATUS_IGNORE);
		CHECK(index == (flag ? 0 : MPI_UNDEFINED));
		break;
	default:
		MPI_Testsome(1, &request, &flag, &index, (MPI_Status[1]){0});
	}
	return flag;
}

static void poll_in_vain(int kind, int source, int tag)
{
	for (int i = 0; i < VAIN; i++)
		CHECK(!found(kind, source, tag));
}

static void *send_to_self(void *value)
{
	MPI_Send(value, 1, MPI_INT, rank, 1, WORLD);
	return NULL;
}

/* The very next poll must see what this process has done. */
static void own_news(int kind)
{
	pthread_t thread;

	for (int threaded = 0; threaded < 2; threaded++) {
		begin(kind, rank, 1);
		poll_in_vain(kind, rank, 1);
		if (threaded)
			CHECK(!pthread_create(&thread, NULL, send_to_self, &kind) && !pthread_join(thread, NULL));
		else
			send_to_self(&kind);
		CHECK(found(kind, rank, 1) && got == kind);
	}
	if (kind >= TEST) {
		begin(kind, rank, 1);
		poll_in_vain(kind, rank, 1);
		MPI_Cancel(&request);
		CHECK(found(kind, rank, 1) && got == -1);
	}
}

static void peers_news(int kind)
{
	for (int round = 0; round < 100; round++) {
		if (rank == 0) {
			begin(kind, 1, 2);
			poll_in_vain(kind, 1, 2);
			MPI_Send(NULL, 0, MPI_INT, 1, 3, WORLD);
			while (!found(kind, 1, 2))
				;
			CHECK(got == round);
		} else if (rank == 1) {
			MPI_Recv(NULL, 0, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
			MPI_Send(&round, 1, MPI_INT, 0, 2, WORLD);
		}
	}
}

static void other_questions(void)
{
	MPI_Comm freed, stale;
	int flag, value = 9;

	MPI_Send(&value, 1, MPI_INT, rank, 5, WORLD);
	poll_in_vain(IPROBE, rank, 4);
	CHECK(found(IPROBE, rank, 5) && got == value);

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	poll_in_vain(IPROBE, rank, 4);
	CHECK(MPI_Iprobe(size, 4, WORLD, &flag, MPI_STATUS_IGNORE) != MPI_SUCCESS);

	MPI_Comm_dup(MPI_COMM_SELF, &freed);
	stale = freed;
	for (int i = 0; i < VAIN; i++)
		CHECK(MPI_Iprobe(0, 4, stale, &flag, MPI_STATUS_IGNORE) == MPI_SUCCESS && !flag);
	MPI_Comm_free(&freed);
	CHECK(MPI_Iprobe(0, 4, stale, &flag, MPI_STATUS_IGNORE) != MPI_SUCCESS);
}

int main(void)
{
	int provided;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	for (int kind = 0; kind < KINDS; kind++) {
		own_news(kind);
		if (size > 1)
			peers_news(kind);
	}
	other_questions();
	MPI_Finalize();
}
