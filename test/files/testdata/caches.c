/* caches SCENE MOUNT0 MOUNT1: two ranks reach one file through mounts with caches of their own. In most
 * scenes rank 0 first fills its cache, and rank 1 then changes the file behind it. */
#include "../../capi/testdata/check.h"
#include <sys/stat.h>

enum { SHORT = 100, LONG = 20000 };

static char path[4096];
static MPI_File fh;

static void open_on(MPI_Comm comm, int mode)
{
	CHECK(MPI_File_open(comm, path, mode, MPI_INFO_NULL, &fh) == MPI_SUCCESS);
}

static void fill(int writer, char letter, int length)
{
	static char data[LONG];

	MPI_Barrier(WORLD);
	if (rank == writer)
		CHECK(MPI_File_write_at(fh, 0, memset(data, letter, length), length, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_SUCCESS);
	MPI_Barrier(WORLD);
}

/* Reads the whole file, and returns whether it has so many of a letter, and then so many zeros. */
static int contains(char letter, int length, int zeros)
{
	static char data[4 * LONG];
	MPI_Status status;
	int count;

	CHECK(MPI_File_read_at(fh, 0, data, sizeof data, MPI_BYTE, &status) == MPI_SUCCESS);
	MPI_Get_count(&status, MPI_BYTE, &count);
	for (int i = 0; i < count; i++)
		if (data[i] != (i < length ? letter : 0))
			return 0;
	return count == length + zeros;
}

static void begin(MPI_Comm comm, int length)
{
	MPI_Offset cached;

	open_on(comm, MPI_MODE_CREATE | MPI_MODE_RDWR);
	fill(0, 'a', SHORT);
	CHECK(rank != 0 || contains('a', SHORT, 0));
	MPI_File_get_size(fh, &cached);
	fill(1, 'b', length);
}

static void preallocate(void)
{
	begin(WORLD, LONG);
	CHECK(MPI_File_preallocate(fh, 2 * LONG) == MPI_SUCCESS);
	CHECK(contains('b', LONG, LONG));
}

static void get_size(void)
{
	MPI_Offset length;

	begin(WORLD, LONG);
	MPI_File_get_size(fh, &length);
	CHECK(length == LONG);
}

static void seek(void)
{
	MPI_Offset position;

	begin(WORLD, LONG);
	MPI_File_seek(fh, 0, MPI_SEEK_END);
	MPI_File_get_position(fh, &position);
	CHECK(position == LONG);
}

static void seek_shared(void)
{
	MPI_Offset position;

	begin(WORLD, LONG);
	MPI_File_seek_shared(fh, 0, MPI_SEEK_END);
	MPI_File_get_position_shared(fh, &position);
	CHECK(position == LONG);
}

static void change_while_closed(void)
{
	struct stat cached;

	begin(MPI_COMM_SELF, SHORT);
	if (rank == 0) {
		MPI_File_close(&fh);
		stat(path, &cached);
	}
	fill(1, 'b', LONG);
	if (rank == 1)
		MPI_File_close(&fh);
}

static void append(void)
{
	MPI_Offset position;

	change_while_closed();
	open_on(WORLD, MPI_MODE_WRONLY | MPI_MODE_APPEND);
	MPI_File_get_position(fh, &position);
	CHECK(position == LONG);
}

static void reopen(void)
{
	change_while_closed();
	open_on(WORLD, MPI_MODE_RDONLY);
	CHECK(contains('b', LONG, 0));
}

static void set_size(void)
{
	begin(WORLD, LONG);
	CHECK(rank != 1 || contains('b', LONG, 0));
	MPI_File_set_size(fh, SHORT);
	CHECK(contains('b', SHORT, 0));
}

static void grown(void)
{
	begin(WORLD, LONG);
	CHECK(contains('b', LONG, 0));
}

static void overwritten(void)
{
	begin(WORLD, SHORT);
	CHECK(contains('b', SHORT, 0));
}

static void separate_handles(void)
{
	begin(MPI_COMM_SELF, SHORT);
	MPI_File_sync(fh);
	MPI_Barrier(WORLD);
	MPI_File_sync(fh);
	CHECK(contains('b', SHORT, 0));
	MPI_File_set_atomicity(fh, 1);
	fill(1, 'c', SHORT);
	CHECK(contains('c', SHORT, 0));
}

/* The other rank aggregates some of this one's data, which it must then read back as its own. */
static void two_phase(void)
{
	static char out[LONG], in[LONG];
	MPI_Datatype tile;
	MPI_Info info;

	open_on(WORLD, MPI_MODE_CREATE | MPI_MODE_RDWR);
	MPI_Type_create_subarray(1, (int[]){16}, (int[]){8}, (int[]){8 * rank}, MPI_ORDER_C, MPI_BYTE, &tile);
	MPI_Type_commit(&tile);
	MPI_Info_create(&info);
	MPI_Info_set(info, "cb_buffer_size", "8192");
	MPI_File_set_view(fh, 0, MPI_BYTE, tile, "native", info);
	for (char letter = 'a'; letter < 'e'; letter++) {
		MPI_File_write_at_all(fh, 0, memset(out, letter + rank, LONG), LONG, MPI_BYTE, MPI_STATUS_IGNORE);
		(letter == 'c' ? MPI_File_read_at_all : MPI_File_read_at)(fh, 0, in, LONG, MPI_BYTE, MPI_STATUS_IGNORE);
		CHECK(memcmp(in, out, LONG) == 0);
	}
	MPI_Info_free(&info);
	MPI_Type_free(&tile);
}

int main(int argc, char **argv)
{
#define SCENE(name) if (!strcmp(argv[1], #name)) name()
	CHECK(argc == 4);
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(WORLD, &rank);
	snprintf(path, sizeof path, "%s/%s", argv[2 + rank], argv[1]);
	SCENE(preallocate);
	SCENE(get_size);
	SCENE(seek);
	SCENE(seek_shared);
	SCENE(append);
	SCENE(reopen);
	SCENE(set_size);
	SCENE(grown);
	SCENE(overwritten);
	SCENE(separate_handles);
	SCENE(two_phase);
	CHECK(MPI_File_close(&fh) == MPI_SUCCESS);
	return MPI_Finalize();
}
