/* The medley's data: how long it is, how it lies in memory, and what it must be. */
#include "medley.h"

enum { GAP = 0x5a5a5a5a };

/* Most lengths are tiny. Half of the rest lie at a length where the protocol may change. */
int agreed_length(int most)
{
	static const int edges[] = {1, 2, 8, 10, 64, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072};
	int length;

	if (agreed(3))
		length = agreed(12);
	else if (agreed(2))
		length = edges[agreed(sizeof edges / sizeof *edges)] + agreed(3) - 1;
	else
		length = agreed(1 << agreed(19));
	return length > most ? length % most : length;
}

/* It has 16 bits, so that sums do not overflow. */
int value(uint64_t key, long index)
{
	return (int)((key + index) * 2654435761u >> 7 & 0xffff);
}

static long position(const struct buffer *b, long index)
{
	return b->run ? index + index / b->run : index;
}

int *element(struct buffer *b, long index)
{
	return &b->data[position(b, index)];
}

static void derive_type(struct buffer *b)
{
	MPI_Datatype inner;
	int run = 1 + mine(5);

	while (b->length % run)
		run--;
	int runs = b->length / run;
	switch (mine(3)) {
	case 0: /* many of a short type */
		MPI_Type_contiguous(run, MPI_INT, &inner);
		MPI_Type_create_resized(inner, 0, sizeof(int) * (run + 1), &b->type);
		b->run = run;
		b->count = runs;
		MPI_Type_free(&inner);
		break;
	case 1: /* the same layout, as one long type */
		MPI_Type_vector(runs, run, run + 1, MPI_INT, &inner);
		MPI_Type_create_resized(inner, 0, sizeof(int) * (b->length + runs), &b->type);
		b->run = run;
		b->count = 1;
		MPI_Type_free(&inner);
		break;
	default:
		MPI_Type_contiguous(b->length, MPI_INT, &b->type);
		b->count = 1;
	}
	MPI_Type_commit(&b->type);
	b->derived = true;
}

struct buffer new_buffer(int length, int blocks, bool plain)
{
	struct buffer b = {.length = length, .count = length, .type = MPI_INT};

	if (!plain && length > 0 && mine(10) < 3)
		derive_type(&b);
	b.room = position(&b, (long)length * blocks) + 2;
	b.data = malloc(sizeof(int) * b.room);
	for (long i = 0; i < b.room; i++)
		b.data[i] = GAP;
	return b;
}

void fill(struct buffer *b, int block, uint64_t key)
{
	for (long i = 0; i < b->length; i++)
		*element(b, (long)block * b->length + i) = value(key, i);
}

void check_element(struct buffer *b, long index, int want)
{
	CHECK(*element(b, index) == want);
	*element(b, index) = GAP;
}

void check_block(struct buffer *b, int block, uint64_t key)
{
	for (long i = 0; i < b->length; i++)
		check_element(b, (long)block * b->length + i, value(key, i));
}

void check_rest(struct buffer *b)
{
	for (long i = 0; i < b->room; i++)
		CHECK(b->data[i] == GAP);
}

void free_type(struct buffer *b)
{
	if (b->derived)
		MPI_Type_free(&b->type);
	b->derived = false;
}

void free_buffer(struct buffer *b)
{
	free_type(b);
	free(b->data);
}
