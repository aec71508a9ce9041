/* Random nested datatypes, checked against a flat list of their elements: shapes FIRST_SEED SEEDS FILE
 *
 * The types have negative strides, empty blocks and resized extents. Each is used for packing, messages,
 * a window, the file and reductions. Every buffer ends, or begins, at a page that may not be touched.
 */
#include "seeded.h"

#include <sys/mman.h>

enum { UNTOUCHED = 7, LONGEST_SPAN = 8 << 20 };

_Thread_local struct progress now;

static int rank, size, left, right;
static MPI_Datatype basic; /* the type of every element in this seed */
static int unit;           /* its size */

/* A shape is a datatype, and the offset in bytes of each of its elements. */
struct shape {
	MPI_Datatype type;
	long elements, *offsets;
};

static long extent_of(struct shape s)
{
	MPI_Aint lower_bound, extent;

	MPI_Type_get_extent(s.type, &lower_bound, &extent);
	return extent;
}

/* Appends the elements of count copies of s, the first at offset. */
static void append(struct shape *to, struct shape s, long offset, long count)
{
	long extent = extent_of(s);

	to->offsets = realloc(to->offsets, sizeof(long) * (to->elements + count * s.elements + 1));
	for (long copy = 0; copy < count; copy++)
		for (long i = 0; i < s.elements; i++)
			to->offsets[to->elements++] = offset + copy * extent + s.offsets[i];
}

static void free_shape(struct shape s)
{
	if (s.type != basic)
		MPI_Type_free(&s.type);
	free(s.offsets);
}

static struct shape contiguous(struct shape inner, int count)
{
	struct shape s = {0};

	MPI_Type_contiguous(count, inner.type, &s.type);
	append(&s, inner, 0, count);
	return s;
}

static struct shape vector(struct shape inner, int blocks, int length, bool backwards)
{
	struct shape s = {0};
	long stride = (length * labs(extent_of(inner)) + unit * agreed(4)) * (backwards ? -1 : 1);

	MPI_Type_create_hvector(blocks, length, stride, inner.type, &s.type);
	for (int i = 0; i < blocks; i++)
		append(&s, inner, i * stride, length);
	return s;
}

static struct shape indexed(struct shape inner, int blocks, int usual_length, bool backwards)
{
	struct shape s = {0};
	int lengths[blocks], starts[blocks], next = agreed(7) - 3;

	for (int i = 0; i < blocks; i++) {
		int block = backwards ? blocks - 1 - i : i;

		lengths[block] = agreed(3) ? usual_length : agreed(3);
		starts[block] = next;
		next += lengths[block] + (agreed(3) ? 1 : agreed(3));
	}
	MPI_Type_indexed(blocks, lengths, starts, inner.type, &s.type);
	for (int i = 0; i < blocks; i++)
		append(&s, inner, starts[i] * extent_of(inner), lengths[i]);
	return s;
}

static struct shape resized(struct shape inner)
{
	struct shape s = {0};
	long extent = agreed(4) ? extent_of(inner) + unit * agreed(4) : agreed(2) ? -extent_of(inner) : unit;

	MPI_Type_create_resized(inner.type, unit * (agreed(5) - 2), extent, &s.type);
	append(&s, inner, 0, 1);
	return s;
}

/* Returns a shape of that depth, and of roughly `room` elements at most. */
static struct shape random_shape(int depth, int room)
{
	if (depth == 0)
		return (struct shape){basic, 1, calloc(1, sizeof(long))};

	struct shape inner = random_shape(depth - 1, room / 2 + 1), s;
	int most = room / (inner.elements + 1) + 1;
	int blocks = 1 + agreed(agreed(3) ? 5 : most);
	int length = agreed(4) ? 1 + agreed(3) : agreed(1 + most / blocks);
	bool backwards = !agreed(5);

	switch (agreed(5)) {
	case 0: s = contiguous(inner, blocks); break;
	case 1: s = indexed(inner, blocks, length, backwards); break;
	case 2: s = resized(inner); break;
	default: s = vector(inner, blocks, length, backwards);
	}
	free_shape(inner);
	return s;
}

/* An area is memory between two guard pages, and touches one of them. */
struct area {
	char *data, *mapping;
	long mapped;
};

static struct area new_area(long bytes)
{
	long page = sysconf(_SC_PAGESIZE), inside = (bytes + page - 1) / page * page;
	struct area a = {.mapped = inside + 2 * page};

	a.mapping = mmap(NULL, a.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(a.mapping != MAP_FAILED && !mprotect(a.mapping + page, inside, PROT_READ | PROT_WRITE));
	a.data = a.mapping + page + (agreed(4) ? inside - bytes : 0);
	return a;
}

/* The case under test is `count` of one shape. Its elements lie in `span` bytes from the offset `low`,
 * and take `bytes` when packed. */
static struct shape shape, flat;
static int count;
static long low, span, bytes;
static struct area source, target, wire; /* the first two hold a span, and wire holds packed elements */
static char *want_packed, *want_span;    /* the oracle's */

/* Memory as the three arguments that MPI takes */
#define SHAPED(memory) (memory) - low, count, shape.type
#define PACKED(memory) (memory), flat.elements, basic

static char noise(int of_rank, long offset)
{
	return (char)((offset * 2654435761u + of_rank * 40503u) >> 11);
}

/* From here on, expects the exclusive or of the sources of the ranks from first to last. */
static void expect(int first, int last)
{
	memset(want_span, UNTOUCHED, span);
	for (long i = 0; i < bytes; i++) {
		long offset = flat.offsets[i / unit] - low + i % unit;

		want_packed[i] = 0;
		for (int r = first; r <= last; r++)
			want_packed[i] ^= noise(r, offset);
		want_span[offset] = want_packed[i];
	}
}

#define CHECK_PACKS(...)                               \
	do {                                               \
		memset(wire.data, UNTOUCHED, bytes);           \
		__VA_ARGS__;                                   \
		CHECK(!memcmp(wire.data, want_packed, bytes)); \
	} while (0)

#define CHECK_GIVES(...)                              \
	do {                                              \
		memset(target.data, UNTOUCHED, span);         \
		__VA_ARGS__;                                  \
		CHECK(!memcmp(target.data, want_span, span)); \
	} while (0)

static void check_sending(void)
{
	int position = 0;

	expect(rank, rank);
	CHECK_PACKS(MPI_Pack(SHAPED(source.data), wire.data, bytes, &position, WORLD));
	expect(left, left);
	CHECK_PACKS(MPI_Sendrecv(SHAPED(source.data), right, 0, PACKED(wire.data), left, 0, WORLD, MPI_STATUS_IGNORE));
}

static void check_receiving(void)
{
	int position = 0;

	expect(left, left);
	memcpy(wire.data, want_packed, bytes);
	CHECK_GIVES(MPI_Unpack(wire.data, bytes, &position, SHAPED(target.data), WORLD));
	CHECK_GIVES(MPI_Sendrecv(SHAPED(source.data), right, 0, SHAPED(target.data), left, 0, WORLD, MPI_STATUS_IGNORE));
	CHECK_GIVES(MPI_Sendrecv(PACKED(wire.data), rank, 0, SHAPED(target.data), rank, 0, WORLD, MPI_STATUS_IGNORE));
}

#define FENCED(call) MPI_Win_fence(0, window), call, MPI_Win_fence(0, window)
#define RIGHT_TARGET right, -low, count, shape.type

static void check_window(void)
{
	MPI_Win window;

	MPI_Win_create(target.data, span, 1, MPI_INFO_NULL, WORLD, &window);
	expect(left, left);
	CHECK_GIVES(FENCED(MPI_Put(SHAPED(source.data), RIGHT_TARGET, window)));
	CHECK_GIVES(FENCED(MPI_Accumulate(SHAPED(source.data), RIGHT_TARGET, MPI_REPLACE, window)));
	expect(rank, rank);
	CHECK_PACKS(FENCED(MPI_Get_accumulate(SHAPED(source.data), PACKED(wire.data), RIGHT_TARGET, MPI_BXOR, window)));
	memset(want_packed, 0, bytes);
	CHECK_PACKS(FENCED(MPI_Get(PACKED(wire.data), RIGHT_TARGET, window)));
	MPI_Win_free(&window);
}

static bool suits_a_view(void)
{
	for (long i = 1; i < flat.elements; i++)
		if (flat.offsets[i] <= flat.offsets[i - 1])
			return false;
	return low >= 0 && count > 1 && extent_of(shape) > 0;
}

static void check_file(MPI_File file)
{
	bool viewed = suits_a_view();
	long share = viewed ? (low + span + extent_of(shape) + 7) / 8 * 8 : bytes;

	MPI_File_set_view(file, rank * share, basic, viewed ? shape.type : basic, agreed(4) ? "native" : "external32", MPI_INFO_NULL);
	MPI_File_write_at_all(file, 0, SHAPED(source.data), MPI_STATUS_IGNORE);
	expect(rank, rank);
	CHECK_GIVES(MPI_File_read_at(file, 0, SHAPED(target.data), MPI_STATUS_IGNORE));
}

static void xor_shapes(void *in, void *inout, int *shapes, MPI_Datatype *type)
{
	for (long i = 0; i < *shapes * shape.elements; i++)
		for (long at = flat.offsets[i]; at < flat.offsets[i] + unit; at++)
			((char *)inout)[at] ^= ((char *)in)[at];
}

static void check_reductions(void)
{
	char *operand = source.data - low;
	int root = agreed(size), position = 0;
	MPI_Request request;
	MPI_Op op;

	MPI_Op_create(xor_shapes, 1, &op);
	expect(0, rank);
	CHECK_GIVES(MPI_Scan(operand, SHAPED(target.data), op, WORLD));
	expect(0, size - 1);
	CHECK_GIVES(MPI_Allreduce(operand, SHAPED(target.data), op, WORLD));
	CHECK_GIVES(MPI_Iallreduce(operand, SHAPED(target.data), op, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE));
	CHECK_GIVES(MPI_Reduce(operand, SHAPED(target.data), op, root, WORLD), MPI_Bcast(SHAPED(target.data), root, WORLD));
	CHECK_PACKS(MPI_Pack(SHAPED(source.data), wire.data, bytes, &position, WORLD),
	            MPI_Allreduce(MPI_IN_PLACE, PACKED(wire.data), MPI_BXOR, WORLD));
	MPI_Op_free(&op);
}

static bool overlaps(void)
{
	bool *taken = calloc(span, sizeof(bool)), found = false;

	for (long i = 0; i < flat.elements; i++) {
		found |= taken[flat.offsets[i] - low];
		taken[flat.offsets[i] - low] = true;
	}
	free(taken);
	return found;
}

static void check_case(MPI_File file)
{
	source = new_area(span);
	target = new_area(span);
	wire = new_area(bytes);
	want_packed = malloc(bytes);
	want_span = malloc(span);
	for (long i = 0; i < span; i++)
		source.data[i] = noise(rank, i);

	check_sending();
	if (!overlaps()) { /* MPI forbids writing through a type that does */
		check_receiving();
		if (low <= 0) /* a displacement may not be negative */
			check_window();
		check_file(file);
		check_reductions();
	}
	munmap(source.mapping, source.mapped);
	munmap(target.mapping, target.mapped);
	munmap(wire.mapping, wire.mapped);
	free(want_packed);
	free(want_span);
}

static void draw_case(void)
{
	int log_unit = agreed(4), depth = agreed(5);

	unit = 1 << log_unit;
	basic = (MPI_Datatype[]){MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T}[log_unit];
	shape = random_shape(depth, 1 << agreed(15));
	if (shape.type != basic)
		MPI_Type_commit(&shape.type);
	count = 1 + agreed(agreed(2) ? 3 : 1 + 60000 / (shape.elements + 1));
	flat.elements = 0;
	append(&flat, shape, 0, count);

	long high = low = flat.elements ? flat.offsets[0] : 0;
	for (long i = 0; i < flat.elements; i++) {
		low = flat.offsets[i] < low ? flat.offsets[i] : low;
		high = flat.offsets[i] > high ? flat.offsets[i] : high;
	}
	span = high + unit - low;
	bytes = flat.elements * unit;
}

int main(int argc, char **argv)
{
	int first_seed = argument(argc, argv, 1, 1), seeds = argument(argc, argv, 2, 500);
	MPI_File file;

	MPI_Init(NULL, NULL);
	CHECK(argc == 4);
	rank = rank_in(WORLD);
	size = size_of(WORLD);
	left = (rank + size - 1) % size;
	right = (rank + 1) % size;
	MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
	MPI_File_open(WORLD, argv[3], MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
	for (now.seed = first_seed; now.seed < first_seed + seeds; now.seed++) {
		now.common = mix(now.seed);
		draw_case();
		if (bytes > 0 && span <= LONGEST_SPAN)
			check_case(file);
		free_shape(shape);
	}
	MPI_File_close(&file);
	if (rank == 0)
		puts("ok");
	return MPI_Finalize();
}
