/* The parts of medley.c. */
#include "seeded.h"

enum { MOST_MESSAGES = 48, MOST_REQUESTS = 2 * MOST_MESSAGES };

/* Sometimes sleeps, so that ranks meet in every order and state. */
void dawdle(void);

/* Completes the requests by one of MPI's ways to do so. */
void complete(int count, MPI_Request *requests, MPI_Status *statuses);

/* A buffer holds blocks of ints, perhaps with gaps, which MPI must leave alone. Its shape is the
 * rank's own choice, so the two sides of a transfer often differ. */
struct buffer {
	int *data;
	long room;  /* ints in data, gaps and a margin included */
	int length; /* ints in one block */
	int run;    /* ints between gaps, or 0 for no gaps */
	int count;  /* of type, for one block */
	MPI_Datatype type;
	bool derived; /* type is still to be freed */
};

/* The buffer, as the three arguments that MPI takes */
#define TYPED(b) (b)->data, (b)->count, (b)->type

int agreed_length(int most);
int value(uint64_t key, long index);
struct buffer new_buffer(int length, int blocks, bool plain);
int *element(struct buffer *b, long index);
void fill(struct buffer *b, int block, uint64_t key);

/* These check received data and wipe it, so that check_rest can find any that should not be there. */
void check_element(struct buffer *b, long index, int want);
void check_block(struct buffer *b, int block, uint64_t key);
void check_rest(struct buffer *b);

void free_type(struct buffer *b);
void free_buffer(struct buffer *b);

void exchange_messages(MPI_Comm comm);
void use_window(MPI_Comm comm);

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

struct collective {
	enum { BARRIER, BCAST, GATHER, SCATTER, ALLGATHER, ALLTOALL, REDUCE, ALLREDUCE, SCAN, EXSCAN, REDUCE_SCATTER, KINDS } kind;
	enum form form;
	int rank, size, root; /* the communicator may be freed before the end */
	bool summed;          /* or else reduced by keep_right */
	uint64_t key;
	struct buffer out, in;
	MPI_Request request;
};

void create_operation(void);
void begin_collective(struct collective *c, MPI_Comm comm, enum form form, bool tiny);
void end_collective(struct collective *c);
