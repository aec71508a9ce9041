/* Two ranks exchange a message of every length up to a few pages, each at another alignment. */
#include "check.h"

enum { LONGEST = 8400, LINE = 64, UNTOUCHED = 0xff };

static unsigned char byte_of(int sender, int length, int at) { return (unsigned char)((sender + length + at) % 251); }

int main(void)
{
	static unsigned char out[LONGEST + LINE], in[LONGEST + 2 * LINE];

	start();
	for (int length = 0; length <= LONGEST; length++) {
		unsigned char *from = out + length % 61, *to = in + length % 59;

		for (int at = 0; at < length; at++)
			from[at] = byte_of(rank, length, at);
		memset(in, UNTOUCHED, sizeof in);
		MPI_Sendrecv(from, length, MPI_BYTE, 1 - rank, 0, to, length + LINE, MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
		for (int at = 0; at < length + LINE; at++)
			CHECK(to[at] == (at < length ? byte_of(1 - rank, length, at) : UNTOUCHED));
	}
	return MPI_Finalize();
}
