/* The odd ranks and the even ranks, joined. Arguments that do not count on a rank are null. */
#include "check.h"

enum { MOST = 8, LONG = 100000 };

static MPI_Comm inter;
static int side, own, locals, remotes;

/* The world's rank of a remote one. */
static int remote(int i) { return 2 * i + !side; }

static int remote_sum(void)
{
	int sum = 0;
	for (int i = 0; i < remotes; i++)
		sum += remote(i);
	return sum;
}

/* Makes a collective in the given form: blocking, non-blocking or persistent. */
#define IN_FORM(form, Name, Iname, ...) \
	do { \
		MPI_Request r; \
		if (form == 0) { \
			MPI_##Name(__VA_ARGS__); \
		} else if (form == 1) { \
			MPI_##Iname(__VA_ARGS__, &r); \
			MPI_Wait(&r, MPI_STATUS_IGNORE); \
		} else { \
			MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &r); \
			MPI_Start(&r); \
			MPI_Wait(&r, MPI_STATUS_IGNORE); \
			MPI_Request_free(&r); \
		} \
	} while (0)

/* Enough rounds to go past what a first use sets up. */
static void joins_the_sides(MPI_Comm c)
{
	int flag, n, got[MOST];
	MPI_Request requests[2 * MOST];
	MPI_Status statuses[2 * MOST];
	MPI_Comm_test_inter(c, &flag);
	MPI_Comm_remote_size(c, &n);
	CHECK(flag && n == remotes);
	MPI_Comm_size(c, &n);
	CHECK(n == locals);
	MPI_Comm_rank(c, &n);
	CHECK(n == own);
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < remotes; i++)
			MPI_Irecv(&got[i], 1, MPI_INT, i, round, c, &requests[i]);
		for (int i = 0; i < remotes; i++)
			MPI_Isend(&rank, 1, MPI_INT, i, round, c, &requests[remotes + i]);
		MPI_Waitall(2 * remotes, requests, statuses);
		for (int i = 0; i < remotes; i++)
			CHECK(got[i] == remote(i) && statuses[i].MPI_SOURCE == i);
		MPI_Allreduce(&rank, &n, 1, MPI_INT, MPI_SUM, c);
		CHECK(n == remote_sum());
		MPI_Barrier(c);
	}
}

/* The root is the last even rank. */
static void rooted(int form)
{
	int all[MOST], ones[MOST], backwards[MOST], value = -1;
	const MPI_Datatype none = MPI_DATATYPE_NULL;
	for (int i = 0; i < remotes; i++)
		ones[i] = 1, backwards[i] = remotes - 1 - i;
	if (side == 1) {
		int root = remotes - 1;
		IN_FORM(form, Bcast, Ibcast, &value, 1, MPI_INT, root, inter);
		CHECK(value == remote(root));
		IN_FORM(form, Reduce, Ireduce, &rank, NULL, 1, MPI_INT, MPI_SUM, root, inter);
		IN_FORM(form, Gather, Igather, &rank, 1, MPI_INT, NULL, 0, none, root, inter);
		IN_FORM(form, Scatterv, Iscatterv, NULL, NULL, NULL, none, &value, 1, MPI_INT, root, inter);
		CHECK(value == 2 * (locals - 1 - own) + 1);
		IN_FORM(form, Gatherv, Igatherv, &value, 1, MPI_INT, NULL, NULL, NULL, none, root, inter);
		IN_FORM(form, Scatter, Iscatter, NULL, 0, none, &value, 1, MPI_INT, root, inter);
		CHECK(value == rank);
	} else if (own == locals - 1) {
		IN_FORM(form, Bcast, Ibcast, &rank, 1, MPI_INT, MPI_ROOT, inter);
		IN_FORM(form, Reduce, Ireduce, NULL, &value, 1, MPI_INT, MPI_SUM, MPI_ROOT, inter);
		CHECK(value == remote_sum());
		IN_FORM(form, Gather, Igather, NULL, 0, none, all, 1, MPI_INT, MPI_ROOT, inter);
		IN_FORM(form, Scatterv, Iscatterv, all, ones, backwards, MPI_INT, NULL, 0, none, MPI_ROOT, inter);
		memset(all, 0, sizeof all);
		IN_FORM(form, Gatherv, Igatherv, NULL, 0, none, all, ones, backwards, MPI_INT, MPI_ROOT, inter);
		IN_FORM(form, Scatter, Iscatter, all, 1, MPI_INT, NULL, 0, none, MPI_ROOT, inter);
	} else {
		IN_FORM(form, Bcast, Ibcast, NULL, 0, none, MPI_PROC_NULL, inter);
		IN_FORM(form, Reduce, Ireduce, NULL, NULL, 0, none, MPI_OP_NULL, MPI_PROC_NULL, inter);
		IN_FORM(form, Gather, Igather, NULL, 0, none, NULL, 0, none, MPI_PROC_NULL, inter);
		IN_FORM(form, Scatterv, Iscatterv, NULL, NULL, NULL, none, NULL, 0, none, MPI_PROC_NULL, inter);
		IN_FORM(form, Gatherv, Igatherv, NULL, 0, none, NULL, NULL, NULL, none, MPI_PROC_NULL, inter);
		IN_FORM(form, Scatter, Iscatter, NULL, 0, none, NULL, 0, none, MPI_PROC_NULL, inter);
	}
}

/* Checks that block i has come from remote rank i, with an addend, and clears the blocks. */
static void came_from_each(int *in, int addend)
{
	for (int i = 0; i < remotes; i++) {
		CHECK(in[i] == remote(i) + addend);
		in[i] = -1;
	}
}

static void mutual(int form)
{
	static int vector[LONG], result[LONG];
	int out[MOST], in[MOST], ones[MOST], places[MOST], bytes[MOST], shares[MOST] = {0};
	MPI_Datatype types[MOST];
	for (int i = 0; i < remotes; i++)
		out[i] = rank + 100 * i, ones[i] = 1, places[i] = i, bytes[i] = i * (int)sizeof(int), types[i] = MPI_INT;
	IN_FORM(form, Barrier, Ibarrier, inter);
	IN_FORM(form, Allgather, Iallgather, &rank, side, MPI_INT, in, !side, MPI_INT, inter); /* one way */
	if (side == 0)
		came_from_each(in, 0);
	IN_FORM(form, Allgatherv, Iallgatherv, &rank, 1, MPI_INT, in, ones, places, MPI_INT, inter);
	came_from_each(in, 0);
	IN_FORM(form, Alltoall, Ialltoall, out, 1, MPI_INT, in, 1, MPI_INT, inter);
	came_from_each(in, 100 * own);
	IN_FORM(form, Alltoallv, Ialltoallv, out, ones, places, MPI_INT, in, ones, places, MPI_INT, inter);
	came_from_each(in, 100 * own);
	IN_FORM(form, Alltoallw, Ialltoallw, out, ones, bytes, types, in, ones, bytes, types, inter);
	came_from_each(in, 100 * own);

	for (int i = 0; i < LONG; i++)
		vector[i] = rank + i, result[i] = -1;
	IN_FORM(form, Allreduce, Iallreduce, vector, result, LONG, MPI_INT, MPI_SUM, inter);
	for (int i = 0; i < LONG; i++)
		CHECK(result[i] == remote_sum() + remotes * i);
	IN_FORM(form, Reduce_scatter_block, Ireduce_scatter_block, vector, in, remotes, MPI_INT, MPI_SUM, inter);
	CHECK(in[0] == remote_sum() + remotes * own * remotes);
	memset(result, 0, sizeof result);
	shares[locals - 1] = LONG;
	IN_FORM(form, Reduce_scatter, Ireduce_scatter, vector, result, shares, MPI_INT, MPI_SUM, inter);
	CHECK(result[LONG - 1] == (shares[own] ? remote_sum() + remotes * (LONG - 1) : 0));
}

static void use_and_free(MPI_Comm c)
{
	int likeness;
	MPI_Comm_compare(c, inter, &likeness);
	CHECK(likeness == MPI_CONGRUENT);
	joins_the_sides(c);
	MPI_Comm_free(&c);
}

static void constructors(void)
{
	MPI_Comm c;
	MPI_Group ours, theirs;
	MPI_Request request;
	int n;
	MPI_Comm_group(inter, &ours);
	MPI_Comm_remote_group(inter, &theirs);
	MPI_Comm_dup(inter, &c);
	use_and_free(c);
	MPI_Comm_idup(inter, &c, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	use_and_free(c);
	MPI_Comm_split(inter, 7, own, &c);
	use_and_free(c);
	MPI_Comm_create(inter, ours, &c);
	use_and_free(c);
	MPI_Comm_split(inter, side, 0, &c);
	CHECK(c == MPI_COMM_NULL);
	MPI_Intercomm_create_from_groups(ours, 0, own ? MPI_GROUP_NULL : theirs, 0, "sides", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &c);
	use_and_free(c);
	MPI_Intercomm_create_from_groups(ours, 0, MPI_GROUP_EMPTY, 0, "none", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &c);
	CHECK(c == MPI_COMM_NULL);

	MPI_Intercomm_merge(inter, side == 0, &c);
	MPI_Comm_rank(c, &n);
	CHECK(n == (side ? own : remotes + own));
	MPI_Comm_free(&c);

	MPI_Comm_create_from_group(ours, "side", MPI_INFO_NULL, MPI_ERRORS_RETURN, &c);
	MPI_Allreduce(&side, &n, 1, MPI_INT, MPI_SUM, c);
	CHECK(n == side * locals);
	MPI_Error_class(MPI_Comm_remote_size(c, &n), &n);
	CHECK(n == MPI_ERR_COMM);
	MPI_Comm_free(&c);
	MPI_Group_free(&ours);
	MPI_Group_free(&theirs);
}

static void mistakes(MPI_Comm local)
{
	MPI_Comm c;
	int n;
	MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(local, MPI_ERRORS_RETURN);
	MPI_Error_class(MPI_Send(&rank, 1, MPI_INT, remotes, 0, inter), &n);
	CHECK(n == MPI_ERR_RANK);
	MPI_Error_class(MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_SUM, inter), &n);
	CHECK(n == MPI_ERR_BUFFER);
	MPI_Error_class(MPI_Scan(&rank, &n, 1, MPI_INT, MPI_SUM, inter), &n);
	CHECK(n == MPI_ERR_COMM);
	MPI_Error_class(MPI_Intercomm_create(local, 0, MPI_COMM_NULL, 0, 0, &c), &n);
	CHECK(n == MPI_ERR_COMM);
}

int main(void)
{
	MPI_Comm local;
	start();
	side = rank % 2, own = rank / 2, locals = (size + !side) / 2, remotes = size - locals;
	MPI_Comm_split(WORLD, side, 0, &local);
	MPI_Intercomm_create(local, 0, own ? MPI_COMM_NULL : WORLD, !side, 5, &inter);
	joins_the_sides(inter);
	for (int form = 0; form < 3; form++) {
		rooted(form);
		mutual(form);
	}
	constructors();
	mistakes(local);
	MPI_Comm_free(&inter);
	MPI_Comm_free(&local);
	return MPI_Finalize();
}
