/* What differs between the ABIs, as a program that is built with a peer's header sees it. Two ranks. */
#include "../../capi/testdata/check.h"

enum { MANY = 200 }; /* more than the front has room for on its stack */

static int count_of(const MPI_Status *status, MPI_Datatype type)
{
	int count;

	MPI_Get_count(status, type, &count);
	return count;
}

static void statuses(void)
{
	MPI_Status status, copy;
	MPI_Fint fortran[sizeof status / sizeof(MPI_Fint)];
	MPI_Request request;
	MPI_Count large;
	int out[3] = {0}, in[3], flag;

	for (int tag = 0; tag < 50; tag++) {
		status.MPI_ERROR = 77;
		MPI_Sendrecv(out, 3, MPI_INT, !rank, tag, in, 3, MPI_INT, tag % 10 ? !rank : MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
		CHECK(status.MPI_SOURCE == !rank && status.MPI_TAG == tag && status.MPI_ERROR == 77 && count_of(&status, MPI_INT) == 3);
	}
	CHECK(count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
	MPI_Iprobe(!rank, 999, WORLD, &flag, &status);
	CHECK(!flag && status.MPI_TAG == 49 && count_of(&status, MPI_INT) == 3);

	MPI_Recv(in, 3, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
	CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && count_of(&status, MPI_INT) == 0);
	request = MPI_REQUEST_NULL;
	MPI_Wait(&request, &status);
	CHECK(status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG && status.MPI_ERROR == MPI_SUCCESS);

	MPI_Irecv(in, 3, MPI_INT, !rank, 999, WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, &status);
	MPI_Status_set_elements_x(&status, MPI_BYTE, 5000000000);
	MPI_Status_c2f(&status, fortran);
	MPI_Status_f2c(fortran, &copy);
	MPI_Test_cancelled(&copy, &flag);
	MPI_Get_elements_x(&copy, MPI_BYTE, &large);
	CHECK(flag && large == 5000000000 && request == MPI_REQUEST_NULL);
}

static void arrays(void)
{
	static MPI_Request requests[2 * MANY];
	static MPI_Status all[2 * MANY];
	static int in[MANY], indices[2 * MANY];
	int done, total = 0, ranks[2];
	MPI_Group world;

	for (int i = 0; i < MANY; i++) {
		MPI_Irecv(&in[i], 1, MPI_INT, !rank, i, WORLD, &requests[i]);
		MPI_Isend(&size, 1, MPI_INT, !rank, i, WORLD, &requests[MANY + i]);
	}
	while (MPI_Waitsome(2 * MANY, requests, &done, indices, all), done != MPI_UNDEFINED)
		for (int i = 0; i < done; i++, total++)
			CHECK(requests[indices[i]] == MPI_REQUEST_NULL && (indices[i] >= MANY || all[i].MPI_TAG == indices[i]));
	CHECK(total == 2 * MANY);

	for (int tag = 0; tag < 50; tag++) {
		all[0].MPI_ERROR = all[1].MPI_ERROR = 77;
		MPI_Irecv(in, 1, MPI_INT, tag % 10 ? !rank : MPI_ANY_SOURCE, tag, WORLD, &requests[0]);
		MPI_Isend(&size, 1, MPI_INT, !rank, tag, WORLD, &requests[1]);
		MPI_Waitall(2, requests, all);
		CHECK(all[0].MPI_ERROR == MPI_SUCCESS && all[1].MPI_ERROR == MPI_SUCCESS);
	}

	MPI_Comm_group(WORLD, &world);
	MPI_Group_translate_ranks(world, 2, (int[]){MPI_PROC_NULL, 1}, MPI_GROUP_EMPTY, ranks);
	CHECK_INTS(ranks, MPI_PROC_NULL, MPI_UNDEFINED);

	/* In place, the types to send are not looked at. */
	MPI_Ialltoallw(MPI_IN_PLACE, NULL, NULL, (MPI_Datatype *)8, memcpy(in, (int[]){rank, rank}, 2 * sizeof(int)), (int[]){1, 1},
	               (int[]){0, sizeof(int)}, (MPI_Datatype[]){MPI_INT, MPI_INT}, WORLD, requests);
	MPI_Wait(requests, MPI_STATUS_IGNORE);
	CHECK_INTS(in, 0, 1);
}

/* A slot's handles go through every generation, and none may be taken for a predefined one. */
static void handles(void)
{
	MPI_Comm comms[5];
	int result;

	for (int round = 0; round < 130; round++) {
		for (int i = 0; i < 5; i++)
			MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
		for (int i = 0; i < 5; i++) {
			MPI_Comm_compare(MPI_Comm_f2c(MPI_Comm_c2f(comms[i])), MPI_COMM_SELF, &result);
			CHECK(result == MPI_CONGRUENT);
			MPI_Comm_free(&comms[i]);
			CHECK(comms[i] == MPI_COMM_NULL);
		}
	}
	CHECK(MPI_Type_f2c(MPI_Type_c2f(MPI_DOUBLE_INT)) == MPI_DOUBLE_INT && MPI_File_f2c(0) == MPI_FILE_NULL);
#ifdef OPEN_MPI
	CHECK(MPI_Comm_c2f(WORLD) == 0 && MPI_Type_c2f(MPI_INTEGER) == 7 && MPI_Op_f2c(3) == MPI_SUM);
	MPI_Comm_split_type(WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, comms);
	MPI_Comm_compare(comms[0], WORLD, &result);
	CHECK(result == MPI_CONGRUENT);
#endif
}

static void datatypes(void)
{
	int ints[12], bytes, other, combiner;
	MPI_Datatype type, old;

	/* 19 is the standard ABI's MPI_DISTRIBUTE_DFLT_DARG. */
	MPI_Type_create_darray(2, 0, 2, (int[]){30, 2}, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK},
	                       (int[]){19, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 1}, MPI_ORDER_FORTRAN, MPI_CHAR, &type);
	MPI_Type_size(type, &bytes);
	MPI_Type_get_envelope(type, &other, &other, &other, &combiner);
	MPI_Type_get_contents(type, 12, 0, 1, ints, NULL, &old);
	CHECK(bytes == 19 * 2 && combiner == MPI_COMBINER_DARRAY && old == MPI_CHAR);
	CHECK_INTS(ints, 2, 0, 2, 30, 2, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK, 19, MPI_DISTRIBUTE_DFLT_DARG, 2, 1, MPI_ORDER_FORTRAN);
}

static void graphs(void)
{
	int in, out, weighted, kind, other = !rank;
	MPI_Comm graph;

	MPI_Dist_graph_create_adjacent(WORLD, 1, &other, MPI_UNWEIGHTED, 1, &other, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
	MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
	MPI_Dist_graph_neighbors(graph, 1, &in, MPI_UNWEIGHTED, 1, &out, MPI_UNWEIGHTED);
	MPI_Topo_test(graph, &kind);
	CHECK(!weighted && in == other && out == other && kind == MPI_DIST_GRAPH);
	MPI_Dist_graph_create_adjacent(WORLD, 0, NULL, MPI_WEIGHTS_EMPTY, 0, NULL, MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &graph);
	MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
	CHECK(weighted);
}

static void strings(void)
{
	struct {
		char name[MPI_MAX_OBJECT_NAME], after;
	} room = {.after = '!'};
	char name[300] = "", key[MPI_MAX_INFO_KEY];
	int length, keys, found;
	MPI_Info hints;

	MPI_Comm_set_name(WORLD, memset(name, 'x', sizeof name - 1));
	MPI_Comm_get_name(WORLD, room.name, &length);
	CHECK(length == MPI_MAX_OBJECT_NAME - 1 && length == (int)strlen(room.name) && room.after == '!');

	MPI_Comm_get_info(WORLD, &hints);
	MPI_Info_get_nkeys(hints, &keys);
	CHECK(keys > 0);
	while (keys--) {
		MPI_Info_get_nthkey(hints, keys, key);
		MPI_Info_get_valuelen(hints, key, &length, &found);
		CHECK(found);
	}
}

static MPI_Comm seen_comm;
static int seen_code, seen_key;

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
	CHECK(*type == MPI_LONG && *count == 1);
	*(long *)inout += *(long *)in;
}

static void note_error(MPI_Comm *comm, int *code, ...) { seen_comm = *comm, seen_code = *code; }

static int note_deletion(MPI_Comm comm, int key, void *value, void *state)
{
	seen_comm = comm, seen_key = key;
	return value == state ? MPI_SUCCESS : MPI_ERR_ARG;
}

static void callbacks(void)
{
	long sum = rank + 1;
	int key, found, class, code, *value;
	MPI_Errhandler handler;
	MPI_Comm copy, freed;
	MPI_Op op;

	MPI_Op_create(add, 1, &op);
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, op, WORLD);
	CHECK(sum == 3);

	MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &key, &key);
	MPI_Comm_set_attr(WORLD, key, &key);
	MPI_Comm_dup(WORLD, &copy);
	MPI_Comm_get_attr(copy, key, &value, &found);
	CHECK(found && value == &key);
	freed = copy;
	MPI_Comm_free(&copy);
	CHECK(seen_comm == freed && seen_key == key);
	MPI_Comm_delete_attr(WORLD, key);
	MPI_Comm_free_keyval(&key);
	CHECK(key == MPI_KEYVAL_INVALID);

	MPI_Comm_create_errhandler(note_error, &handler);
	MPI_Comm_set_errhandler(WORLD, handler);
	CHECK(MPI_Bcast(&sum, 1, MPI_LONG, 2, WORLD) == MPI_ERR_ROOT && seen_comm == WORLD && seen_code == MPI_ERR_ROOT);
	CHECK(MPI_Send(&sum, 1, MPI_LONG, MPI_ANY_SOURCE, 0, WORLD) == MPI_ERR_RANK);
	for (int wrong = -6; wrong < 0; wrong++)
		CHECK(wrong == MPI_PROC_NULL || MPI_Send(&sum, 1, MPI_LONG, wrong, 0, WORLD) == MPI_ERR_RANK);
	CHECK(MPI_Recv(&sum, 1, MPI_LONG, 0, -2, WORLD, MPI_STATUS_IGNORE) == MPI_ERR_TAG);

	MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &value, &found);
	CHECK(*value == MPI_ERR_LASTCODE);
	char text[MPI_MAX_ERROR_STRING];
	CHECK(MPI_Error_class(*value, &class) == MPI_SUCCESS && class == MPI_ERR_LASTCODE);
	CHECK(MPI_Error_string(*value, text, &found) == MPI_SUCCESS && strstr(text, "MPI_ERR_LASTCODE") == text);
	MPI_Add_error_class(&class);
	MPI_Add_error_code(class, &code);
	MPI_Error_class(code, &found);
	CHECK(class > MPI_ERR_LASTCODE && found == class && *value >= class);
	MPI_Comm_call_errhandler(WORLD, code);
	CHECK(seen_code == code);
	for (code = 1; code < 100000; code += code < 74 ? 1 : code) { /* classes, then numbers that are no codes */
		MPI_Comm_call_errhandler(WORLD, code);
		CHECK(seen_code == code);
	}
}

int main(void)
{
	start();
	statuses();
	arrays();
	handles();
	datatypes();
	graphs();
	strings();
	callbacks();
	return MPI_Finalize();
}
