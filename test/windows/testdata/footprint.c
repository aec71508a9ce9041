/* Windows cost nothing until they are touched, and datatypes little, and only until they are freed. */
#include "../../capi/testdata/check.h"

#include <sys/stat.h>

enum { BYTES = 64 << 20, BLOCKS = 1500000 };

static long status_bytes(const char *label)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = -1;

	while (fgets(line, sizeof line, status))
		if (!strncmp(line, label, strlen(label)))
			kib = atol(line + strlen(label));
	fclose(status);
	return kib << 10;
}

/* The pages of the one window's file, whoever has mapped them. Only root may ask. */
static long committed_bytes(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], path[600] = "";
	struct stat file;

	while (fgets(line, sizeof line, maps))
		if (strstr(line, "highball-window"))
			snprintf(path, sizeof path, "/proc/self/map_files/%s", strtok(line, " "));
	fclose(maps);
	CHECK(!stat(path, &file));
	return file.st_blocks * 512;
}

static void untouched(int (*allocate)(MPI_Aint, int, MPI_Info, MPI_Comm, void *, MPI_Win *))
{
	char *base, mark = 7;
	MPI_Win win;

	allocate(BYTES, 1, MPI_INFO_NULL, WORLD, &base, &win);
	MPI_Win_fence(0, win);
	MPI_Put(&mark, 1, MPI_CHAR, 1 - rank, BYTES / 2, 1, MPI_CHAR, win);
	MPI_Win_fence(0, win);
	CHECK(base[BYTES / 2] == mark && committed_bytes() < BYTES / 4);
	MPI_Win_free(&win);
}

static void keep(void *in, void *inout, int *count, MPI_Datatype *type) { (void)in, (void)inout, (void)count, (void)type; }

static void many_blocks(void)
{
	int *lengths = malloc(BLOCKS * sizeof(int)), *displacements = malloc(BLOCKS * sizeof(int)), end = 0;
	MPI_Datatype indexed, copy;
	MPI_Request request;
	MPI_Op op;

	for (int i = 0; i < BLOCKS; i++) {
		lengths[i] = 1 + rand() % 2;
		displacements[i] = end;
		end += lengths[i] + 1 + rand() % 2;
	}
	char *data = memset(malloc(end), 1 + rank, end);
	long before = status_bytes("VmRSS:");
	MPI_Type_indexed(BLOCKS, lengths, displacements, MPI_CHAR, &indexed);
	MPI_Type_dup(indexed, &copy);
	MPI_Type_free(&indexed);
	MPI_Type_commit(&copy);
	CHECK(status_bytes("VmHWM:") - before < 48L * BLOCKS);
	MPI_Ibcast(data, 1, copy, 0, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (rank == 0)
		MPI_Isend(data, 1, copy, 1, 0, WORLD, &request);
	else
		MPI_Irecv(data, 1, copy, 0, 0, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	CHECK(data[displacements[BLOCKS - 1]] == 1 && data[end - 1] == 1 + rank);
	MPI_Op_create(keep, 1, &op);
	MPI_Reduce_local(data, NULL, 0, copy, op);
	MPI_Op_free(&op);
	MPI_Type_free(&copy);
	CHECK(status_bytes("VmRSS:") - before < 12L * BLOCKS);
	free(data);
	free(lengths);
	free(displacements);
}

int main(int argc, char **argv)
{
	start();
	if (!strcmp(argv[1], "types")) {
		many_blocks();
	} else {
		untouched(MPI_Win_allocate);
		untouched(MPI_Win_allocate_shared);
	}
	return MPI_Finalize();
}
