/* Very many objects or operations at once, on two ranks: many CASE COUNT
 *
 * A case is run a hundred times on a hundredth of the count, and then once on all of it. That is the same
 * work, unless the cost of a call grows with the number of others. Rank 0 prints the CPU seconds of both
 * parts, and the bytes by which the second raised the peak of memory.
 */
#include "usage.h"

#include <signal.h>
#include <stdint.h>
#include <unistd.h>

#define EACH(i) for (int i = 0; i < n; i++)
#define EACH_BACKWARDS(i) for (int i = n - 1; i >= 0; i--)

static int other;
static int *out, *in, *numbers; /* out[i] is i */
static MPI_Request *requests;   /* twice the count */
static MPI_Comm *comms;
static void *handles;

static void check_in(int n, int factor)
{
	EACH(i) {
		CHECK(in[i] == factor * i);
		in[i] = -1;
	}
}

/* Groups, communicators and topologies */

static void groups(int n)
{
	MPI_Group all, *groups = handles;

	MPI_Comm_group(WORLD, &all);
	EACH(i) MPI_Group_incl(all, 1, (int[]){i % 2}, &groups[i]);
	EACH(i) {
		int translated;

		MPI_Group_translate_ranks(groups[i], 1, (int[]){0}, all, &translated);
		CHECK(translated == i % 2);
		MPI_Group_free(&groups[i]);
	}
	MPI_Group_free(&all);
}

/* Each makes enough collectives to be given shared memory, while there is any. */
static void use_and_free_comms(int n)
{
	EACH(i)
		for (int call = 0; call < 10; call++)
			MPI_Allreduce(&out[i], &in[i], 1, MPI_INT, MPI_SUM, comms[i]);
	check_in(n, 2);
	EACH(i) MPI_Comm_free(&comms[i]);
}

static void duplicates(int n)
{
	EACH(i) MPI_Comm_idup(WORLD, &comms[i], &requests[i]);
	MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
	use_and_free_comms(n);
}

static void constructors(int n)
{
	MPI_Group all;

	MPI_Comm_group(WORLD, &all);
	EACH(i)
		switch (i % 6) {
		case 0: MPI_Comm_dup(WORLD, &comms[i]); break;
		case 1: MPI_Comm_split(WORLD, i, -rank, &comms[i]); break;
		case 2: MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comms[i]); break;
		case 3: MPI_Comm_create_group(WORLD, all, i, &comms[i]); break;
		case 4: MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &comms[i]); break;
		default: MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){1}, &other, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comms[i]);
		}
	MPI_Group_free(&all);
	use_and_free_comms(n);
}

static void intercommunicators(int n)
{
	EACH(i) MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 0, &comms[i]);
	EACH(i) MPI_Allreduce(&out[i], &in[i], 1, MPI_INT, MPI_SUM, comms[i]);
	check_in(n, 1);
	EACH(i) MPI_Comm_free(&comms[i]);
}

/* Each communicator has a send open, and all are freed before it completes. */
static void free_busy_comms(int n)
{
	EACH(i) MPI_Issend(&out[i], 1, MPI_INT, other, 0, comms[i], &requests[i]);
	EACH(i) MPI_Recv_init(&in[i], 1, MPI_INT, other, 0, comms[i], &requests[n + i]);
	EACH(i) MPI_Comm_free(&comms[i]);
	MPI_Barrier(WORLD);
	MPI_Startall(n, requests + n);
	MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE);
	EACH(i) MPI_Request_free(&requests[n + i]);
	check_in(n, 1);
}

static void busy_comms(int n)
{
	EACH(i) MPI_Comm_dup(WORLD, &comms[i]);
	free_busy_comms(n);
}

static void exchange_with_neighbors(int n, MPI_Comm graph)
{
	MPI_Request request;

	MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, graph);
	check_in(n, 1);
	MPI_Ineighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, graph, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	check_in(n, 1);
	MPI_Comm_free(&graph);
}

static void edges(int n)
{
	MPI_Comm graph;

	EACH(i) numbers[i] = other;
	MPI_Dist_graph_create(WORLD, 1, &rank, &n, numbers, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
	exchange_with_neighbors(n, graph);
	MPI_Dist_graph_create_adjacent(WORLD, n, numbers, MPI_UNWEIGHTED, n, numbers, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
	exchange_with_neighbors(n, graph);
	EACH(i) {
		numbers[i] = 1;
		numbers[n + i] = 0;
	}
	MPI_Graph_create(WORLD, 2, (int[]){n, 2 * n}, numbers, 0, &graph);
	exchange_with_neighbors(n, graph);
}

/* Attributes, info objects and error codes */

static void attributes(int n)
{
	MPI_Comm comm, copy;

	MPI_Comm_dup(MPI_COMM_SELF, &comm);
	EACH(i) {
		MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &numbers[i], NULL);
		MPI_Comm_set_attr(comm, numbers[i], &out[i]);
	}
	MPI_Comm_dup(comm, &copy);
	EACH(i) {
		int *value, found;

		MPI_Comm_get_attr(copy, numbers[i], &value, &found);
		CHECK(found && *value == i);
		MPI_Comm_delete_attr(comm, numbers[i]);
		MPI_Comm_free_keyval(&numbers[i]);
	}
	MPI_Comm_free(&comm);
	MPI_Comm_free(&copy);
}

static void info_keys(int n)
{
	MPI_Info info, copy;
	char key[MPI_MAX_INFO_KEY];

	MPI_Info_create(&info);
	EACH(i) {
		sprintf(key, "%d", i);
		MPI_Info_set(info, key, key);
	}
	MPI_Info_dup(info, &copy);
	EACH(i) {
		MPI_Info_get_nthkey(copy, i, key);
		CHECK(atoi(key) == i && holds(copy, key, key));
		MPI_Info_delete(info, key);
	}
	EACH(i) {
		MPI_Info_get_nthkey(copy, 0, key);
		CHECK(atoi(key) == i);
		MPI_Info_delete(copy, key);
	}
	MPI_Info_free(&info);
	MPI_Info_free(&copy);
}

static void error_classes(int n)
{
	EACH(i) {
		MPI_Add_error_class(&numbers[i]);
		MPI_Add_error_code(numbers[i], &numbers[n + i]);
		MPI_Add_error_string(numbers[n + i], "out of cheese");
	}
	EACH(i) {
		int class;

		MPI_Error_class(numbers[n + i], &class);
		CHECK(class == numbers[i]);
		MPI_Remove_error_string(numbers[n + i]);
		MPI_Remove_error_code(numbers[n + i]);
		MPI_Remove_error_class(class);
	}
}

/* Sessions */

static void open_session(MPI_Session *session, MPI_Comm *comm)
{
	MPI_Group all;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
	MPI_Group_from_session_pset(*session, "mpi://WORLD", &all);
	MPI_Comm_create_from_group(all, "many", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm);
	MPI_Group_free(&all);
}

static void sessions(int n)
{
	MPI_Session *sessions = handles;

	EACH(i) open_session(&sessions[i], &comms[i]);
	use_and_free_comms(n);
	EACH(i) MPI_Session_finalize(&sessions[i]);
}

static void busy_sessions(int n)
{
	MPI_Session *sessions = handles;

	EACH(i) open_session(&sessions[i], &comms[i]);
	free_busy_comms(n);
	EACH(i) MPI_Session_finalize(&sessions[i]);
}

/* Persistent and partitioned requests */

static void persistent(int n)
{
	EACH(i) MPI_Send_init(&out[i], 1, MPI_INT, other, i % 7, WORLD, &requests[i]);
	EACH(i) MPI_Recv_init(&in[i], 1, MPI_INT, other, i % 7, WORLD, &requests[n + i]);
	for (int round = 0; round < 2; round++) {
		MPI_Startall(2 * n, requests);
		MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE);
		check_in(n, 1);
	}
	for (int i = 0; i < 2 * n; i++)
		MPI_Request_free(&requests[i]);
}

static void partitions(int n)
{
	MPI_Psend_init(out, n, 1, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &requests[0]);
	MPI_Precv_init(in, n, 1, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &requests[1]);
	MPI_Startall(2, requests);
	EACH_BACKWARDS(i) MPI_Pready(i, requests[0]);
	EACH(i) {
		int arrived;

		MPI_Parrived(requests[1], i, &arrived);
		CHECK(!arrived || in[i] == i);
	}
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	check_in(n, 1);
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

static void partitioned_requests(int n)
{
	EACH(i) MPI_Psend_init(&out[i], 1, 1, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &requests[i]);
	EACH(i) MPI_Precv_init(&in[i], 1, 1, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &requests[n + i]);
	MPI_Startall(2 * n, requests);
	EACH_BACKWARDS(i) MPI_Pready(0, requests[i]);
	MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE);
	check_in(n, 1);
	for (int i = 0; i < 2 * n; i++)
		MPI_Request_free(&requests[i]);
}

/* Probes and cancels */

static void probes(int n)
{
	MPI_Message *messages = handles;
	MPI_Status status;
	int found;

	EACH(i) (i % 2 ? MPI_Isend : MPI_Issend)(&out[i], 1, MPI_INT, other, i, WORLD, &requests[i]);
	EACH_BACKWARDS(i) {
		MPI_Probe(MPI_ANY_SOURCE, i, WORLD, &status);
		MPI_Iprobe(other, MPI_ANY_TAG, WORLD, &found, &status);
		CHECK(found && status.MPI_TAG == 0);
		MPI_Iprobe(other, n, WORLD, &found, &status);
		CHECK(!found);
		MPI_Mprobe(other, i, WORLD, &messages[i], &status);
	}
	EACH(i) MPI_Mrecv(&in[i], 1, MPI_INT, &messages[i], &status);
	MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
	check_in(n, 1);
}

/* The newest goes first, so that a search from the oldest would pass all the others. */
static void cancel_all(int n)
{
	EACH_BACKWARDS(i) MPI_Cancel(&requests[i]);
	EACH(i) {
		MPI_Status status;
		int cancelled;

		MPI_Wait(&requests[i], &status);
		MPI_Test_cancelled(&status, &cancelled);
		CHECK(cancelled);
	}
}

static void cancelled_receives(int n)
{
	EACH(i) MPI_Irecv(&in[i], 1, MPI_INT, i < n / 2 ? other : MPI_ANY_SOURCE, 0, WORLD, &requests[i]);
	cancel_all(n);
}

static void cancelled_sends(int n)
{
	EACH(i) MPI_Issend(&out[i], 1, MPI_INT, other, 0, WORLD, &requests[i]);
	MPI_Barrier(WORLD);
	cancel_all(n);
}

static void cancelled_sends_to_self(int n)
{
	EACH(i) MPI_Issend(&out[i], 1, MPI_INT, rank, 0, WORLD, &requests[i]);
	cancel_all(n);
}

/* Generalized requests */

static int query(void *state, MPI_Status *status)
{
	return MPI_Status_set_cancelled(status, 0);
}

static int release(void *state)
{
	in[(intptr_t)state] = (intptr_t)state;
	return MPI_SUCCESS;
}

static int ignore_cancel(void *state, int complete)
{
	return MPI_SUCCESS;
}

static void generalized(int n)
{
	EACH(i) MPI_Grequest_start(query, release, ignore_cancel, (void *)(intptr_t)i, &requests[i]);
	EACH_BACKWARDS(i) MPI_Grequest_complete(requests[i]);
	MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
	check_in(n, 1);
}

/* Open collectives */

/* Rank 1 starts none before rank 0 has started all. */
static void start_in_turn(int n, MPI_Op op)
{
	if (rank == 1)
		MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
	EACH(i) MPI_Iallreduce(&out[i], &in[i], 1, MPI_INT, op, WORLD, &requests[i]);
	if (rank == 0)
		MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
}

static void open_collectives(int n)
{
	start_in_turn(n, MPI_SUM);
	EACH_BACKWARDS(i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
	check_in(n, 2);
}

static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
	for (int i = 0; i < *count; i++)
		((int *)right)[i] += ((int *)left)[i];
}

/* Only rank 0's own thread may apply the operation, and it is outside MPI while the operands come:
 * they precede a synchronous send, whose end rank 1 makes known by a signal. */
static void open_user_reductions(int n)
{
	MPI_Op op;
	MPI_Request last;
	int pid = getpid(), received;
	sigset_t wake;

	sigemptyset(&wake);
	sigaddset(&wake, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &wake, NULL);
	MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
	MPI_Op_create(add, 1, &op);
	if (rank == 0) {
		MPI_Irecv(NULL, 0, MPI_INT, 1, 1, WORLD, &last);
		start_in_turn(n, op);
		sigwait(&wake, &received);
		MPI_Wait(&last, MPI_STATUS_IGNORE);
	} else {
		start_in_turn(n, op);
		MPI_Ssend(NULL, 0, MPI_INT, 0, 1, WORLD);
		kill(pid, SIGUSR1);
	}
	MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
	MPI_Op_free(&op);
	check_in(n, 2);
}

static void persistent_collectives(int n)
{
	EACH(i) MPI_Allreduce_init(&out[i], &in[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[i]);
	EACH(i) MPI_Start(&requests[rank ? i : n - 1 - i]);
	MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
	check_in(n, 2);
	EACH(i) MPI_Request_free(&requests[i]);
}

static const struct {
	const char *name;
	void (*run)(int n);
} cases[] = {
	CASE(groups), CASE(duplicates), CASE(constructors), CASE(intercommunicators), CASE(busy_comms), CASE(edges),
	CASE(attributes), CASE(info_keys), CASE(error_classes), CASE(sessions), CASE(busy_sessions),
	CASE(persistent), CASE(partitions), CASE(partitioned_requests),
	CASE(probes), CASE(cancelled_receives), CASE(cancelled_sends), CASE(cancelled_sends_to_self), CASE(generalized),
	CASE(open_collectives), CASE(open_user_reductions), CASE(persistent_collectives),
};

static double cpu_seconds_of(void (*run)(int), int n, int times)
{
	double before = cpu_seconds();

	while (times-- > 0) {
		run(n);
		MPI_Barrier(WORLD);
	}
	return highest(cpu_seconds() - before);
}

int main(int argc, char **argv)
{
	void (*run)(int) = NULL;

	start();
	CHECK(argc == 3 && size == 2);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		if (!strcmp(cases[i].name, argv[1]))
			run = cases[i].run;
	CHECK(run != NULL);

	int n = atoi(argv[2]);
	other = 1 - rank;
	out = touched(n * sizeof *out);
	in = touched(n * sizeof *in);
	numbers = touched(2 * n * sizeof *numbers);
	requests = touched(2 * n * sizeof *requests);
	comms = touched(n * sizeof *comms);
	handles = touched(n * sizeof(void *));
	EACH(i) out[i] = i;

	double in_parts = cpu_seconds_of(run, n / 100, 100), peak = memory("VmHWM");
	double at_once = cpu_seconds_of(run, n, 1), growth = highest(memory("VmHWM") - peak);
	if (rank == 0)
		printf("%f %f %.0f\n", in_parts, at_once, growth);
	return MPI_Finalize();
}
