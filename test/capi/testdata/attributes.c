/* Keyvals, attributes and their callbacks. */
#include "check.h"

#include <stdint.h>

#define VALUE(n) ((void *)(intptr_t)(n))

static int deleted[16], deletions, copy_code, delete_code;
static MPI_Comm deleted_from;

/* Checks the values deleted since the last check. */
#define CHECK_DELETED(...)                                                         \
	do {                                                                       \
		CHECK(deletions == sizeof((int[]){__VA_ARGS__}) / sizeof(int));    \
		CHECK_INTS(deleted, __VA_ARGS__);                                  \
		deletions = 0;                                                     \
	} while (0)

static intptr_t value_on(MPI_Comm comm, int key)
{
	void *value;
	int found;

	MPI_Comm_get_attr(comm, key, &value, &found);
	return found ? (intptr_t)value : -1;
}

/* Adds the state to the value, but leaves out 13. */
static int add_state(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep)
{
	CHECK(value_on(comm, key) == (intptr_t)in);
	*(void **)out = VALUE((intptr_t)in + (intptr_t)state);
	*keep = in != VALUE(13);
	return in == VALUE(99) ? copy_code : MPI_SUCCESS;
}

static int note(MPI_Comm comm, int key, void *value, void *state)
{
	(void)state;
	CHECK(value_on(comm, key) == (intptr_t)value);
	MPI_Comm_delete_attr(comm, key); /* must not recurse */
	deleted[deletions++] = (int)(intptr_t)value;
	deleted_from = comm;
	return delete_code;
}

static void lives(void)
{
	MPI_Comm comm, copy, split, was;
	int adding, same, never, dropped, freed;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_create_keyval(add_state, note, &adding, VALUE(100));
	MPI_Comm_create_keyval(add_state, note, &dropped, NULL);
	MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note, &same, NULL);
	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &never, NULL);
	CHECK(value_on(comm, adding) == -1);
	MPI_Comm_set_attr(comm, adding, VALUE(1));
	MPI_Comm_set_attr(comm, same, VALUE(2));
	MPI_Comm_set_attr(comm, never, NULL);
	MPI_Comm_set_attr(comm, dropped, VALUE(13));
	MPI_Comm_set_attr(comm, adding, VALUE(3));
	CHECK_DELETED(1);

	MPI_Comm_dup(comm, &copy);
	CHECK(value_on(copy, adding) == 103 && value_on(copy, same) == 2);
	CHECK(value_on(copy, never) == -1 && value_on(copy, dropped) == -1 && value_on(comm, never) == 0);
	MPI_Comm_split(comm, 0, 0, &split);
	CHECK(value_on(split, same) == -1);
	MPI_Comm_delete_attr(copy, same);
	CHECK_DELETED(2);
	CHECK(value_on(copy, same) == -1 && value_on(comm, same) == 2);

	/* A key lasts as long as its attributes. */
	freed = adding;
	MPI_Comm_free_keyval(&adding);
	CHECK(adding == MPI_KEYVAL_INVALID && MPI_Comm_free_keyval(&(int){freed}) == MPI_SUCCESS);
	was = comm;
	MPI_Comm_free(&comm);
	CHECK_DELETED(3, 13, 2);
	CHECK(deleted_from == was);
	MPI_Comm_free(&copy);
	CHECK_DELETED(103);
	CHECK(MPI_Comm_set_attr(split, freed, NULL) == MPI_ERR_KEYVAL);
}

static void objections(void)
{
	MPI_Comm comm, copy = WORLD;
	MPI_Request request;
	int first, second, class, key = MPI_TAG_UB;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_create_keyval(add_state, note, &first, VALUE(10));
	MPI_Comm_create_keyval(add_state, note, &second, NULL);
	MPI_Comm_set_attr(comm, first, VALUE(1));
	MPI_Comm_set_attr(comm, second, VALUE(99));

	MPI_Add_error_class(&class);
	copy_code = class;
	CHECK(MPI_Comm_dup(comm, &copy) == class && copy == MPI_COMM_NULL);
	CHECK_DELETED(11);
	copy_code = -7;
	CHECK(MPI_Comm_idup(comm, &copy, &request) == MPI_ERR_OTHER && copy == MPI_COMM_NULL && request == MPI_REQUEST_NULL);
	CHECK_DELETED(11);
	MPI_Barrier(comm);

	delete_code = MPI_ERR_IO;
	CHECK(MPI_Comm_set_attr(comm, first, VALUE(2)) == MPI_ERR_IO && MPI_Comm_delete_attr(comm, first) == MPI_ERR_IO);
	CHECK(MPI_Comm_free(&comm) == MPI_ERR_IO && value_on(comm, first) == 1);
	CHECK_DELETED(1, 1, 99);
	delete_code = MPI_SUCCESS;
	MPI_Comm_free(&comm);
	CHECK_DELETED(99, 1);

	CHECK(MPI_Comm_set_attr(WORLD, key, NULL) == MPI_ERR_KEYVAL && MPI_Comm_delete_attr(WORLD, key) == MPI_ERR_KEYVAL);
	CHECK(MPI_Comm_free_keyval(&key) == MPI_ERR_KEYVAL && MPI_Comm_set_attr(WORLD, MPI_KEYVAL_INVALID, NULL) == MPI_ERR_KEYVAL);
	CHECK(MPI_Type_set_attr(MPI_INT, first, NULL) == MPI_ERR_KEYVAL && MPI_Type_free_keyval(&first) == MPI_ERR_KEYVAL);
}

/* Each duplicate has the attributes of the moment of its call, and a context of its own. */
static void ten_at_once(void)
{
	MPI_Comm copies[10];
	MPI_Request requests[10];
	int key, got[10];

	MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
	if (rank == 0) /* it starts only once rank 1 has started all ten */
		MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
	for (int i = 0; i < 10; i++) {
		MPI_Comm_set_attr(WORLD, key, VALUE(i));
		MPI_Comm_idup(WORLD, &copies[i], &requests[i]);
	}
	if (rank == 1)
		MPI_Ssend(NULL, 0, MPI_INT, 0, 0, WORLD);
	for (int i = 0; i < 10; i++)
		MPI_Wait(&requests[rank % 2 ? i : 9 - i], MPI_STATUS_IGNORE);
	for (int i = 0; i < 10; i++)
		MPI_Irecv(&got[i], 1, MPI_INT, MPI_ANY_SOURCE, 0, copies[i], &requests[i]);
	for (int i = 9; i >= 0; i--)
		MPI_Send(&i, 1, MPI_INT, (rank + 1) % size, 0, copies[i]);
	MPI_Waitall(10, requests, MPI_STATUSES_IGNORE);
	for (int i = 0; i < 10; i++)
		CHECK(got[i] == i && value_on(copies[i], key) == i);
}

static MPI_Datatype last_type;

static int copy_type(MPI_Datatype type, int key, void *state, void *in, void *out, int *keep)
{
	(void)key, (void)state;
	last_type = type;
	*(void **)out = VALUE((intptr_t)in + 1);
	*keep = 1;
	return MPI_SUCCESS;
}

static int note_type(MPI_Datatype type, int key, void *value, void *state)
{
	(void)key, (void)state;
	last_type = type;
	deleted[deletions++] = (int)(intptr_t)value;
	return MPI_SUCCESS;
}

static void datatypes(void)
{
	MPI_Datatype copy, was;
	void *value;
	int key, found;

	MPI_Type_create_keyval(copy_type, note_type, &key, NULL);
	MPI_Type_set_attr(MPI_INT, key, VALUE(5));
	MPI_Type_dup(MPI_INT, &copy);
	MPI_Type_get_attr(copy, key, &value, &found);
	CHECK(found && value == VALUE(6) && last_type == MPI_INT);
	MPI_Type_delete_attr(MPI_INT, key);
	MPI_Type_get_attr(MPI_INT, key, &value, &found);
	MPI_Type_free_keyval(&key);
	was = copy;
	MPI_Type_free(&copy);
	CHECK(!found && last_type == was);
	CHECK_DELETED(5, 6);
}

/* The front answers for some of these, and must forget them when the core does. */
static void many(void)
{
	enum { KEYS = 40 };
	MPI_Comm comm, was;
	int keys[KEYS], found, likeness;
	void *value;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	for (int i = 0; i < KEYS; i++) {
		MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keys[i], NULL);
		MPI_Comm_set_attr(comm, keys[i], VALUE(i));
	}
	for (int gone = 0; gone < KEYS; gone++) {
		MPI_Comm_delete_attr(comm, keys[gone]);
		for (int i = 0; i < KEYS; i++)
			CHECK(value_on(comm, keys[i]) == (i > gone ? i : -1));
	}
	CHECK(MPI_Comm_get_attr(comm, MPI_KEYVAL_INVALID, &value, &found) != MPI_SUCCESS);
	MPI_Comm_set_attr(comm, keys[0], VALUE(1));
	was = comm;
	MPI_Comm_free(&comm);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	CHECK(MPI_Comm_get_attr(was, keys[0], &value, &found) != MPI_SUCCESS);
	CHECK(MPI_Comm_get_attr(was, MPI_TAG_UB, &value, &found) != MPI_SUCCESS);
	CHECK(MPI_Comm_compare(was, was, &likeness) != MPI_SUCCESS);
	MPI_Comm_dup(WORLD, &comm);
	CHECK(value_on(comm, keys[0]) == -1);
	MPI_Comm_free(&comm);
	for (int i = 0; i < KEYS; i++)
		MPI_Comm_free_keyval(&keys[i]);
}

static void deprecated(void)
{
	int key, found, *value;

	MPI_Keyval_create(MPI_DUP_FN, note, &key, NULL);
	MPI_Attr_put(WORLD, key, VALUE(8));
	MPI_Attr_get(WORLD, key, &value, &found);
	CHECK(found && value == VALUE(8));
	MPI_Attr_get(WORLD, MPI_TAG_UB, &value, &found);
	CHECK(found && *value == INT32_MAX);
	MPI_Attr_delete(WORLD, key);
	CHECK_DELETED(8);
	MPI_Keyval_free(&key);
	CHECK(key == MPI_KEYVAL_INVALID);
}

/* All of MPI still works. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
	int finalized, sum;

	MPI_Finalized(&finalized);
	MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	CHECK(!finalized && sum == size);
	note(comm, key, value, state);
	return MPI_Comm_free_keyval(&key);
}

int main(void)
{
	start();
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	lives();
	objections();
	ten_at_once();
	datatypes();
	many();
	deprecated();
	for (int i = 0, key; i < 4; i++) {
		MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
		MPI_Comm_set_attr(i < 3 ? MPI_COMM_SELF : WORLD, key, VALUE(i));
	}
	CHECK(MPI_Finalize() == MPI_SUCCESS);
	CHECK_DELETED(2, 1, 0, 3);
	return 0;
}
