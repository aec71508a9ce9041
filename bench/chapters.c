/* chapters: calls that speed and everyday leave out, at odd sizes, by chapter of the standard.
 *
 *   chapters [NAME...]   names: messages types objects windows files (default: all)
 *
 * It is there to find the paths that nobody has tuned. It makes only MPI 3.1 calls, and each test checks its
 * result. Most send to the right and receive from the left, in a ring of all ranks.
 */
#include "timing.h"

#ifndef WORLD
#define WORLD MPI_COMM_WORLD
#endif

enum { LARGEST = 1500000 }; /* bytes */

static double *out, *in;
static double stamp; /* changes at every step, alike on all ranks, so that stale data fails the check */
static int left, right;

/* Defines a step that has no use for measure's argument. */
#define STEP(name) static void name(int unused __attribute__((unused)))

/* Writes every cache line that will be sent, as a program does, and returns the count of doubles. */
static int fill(int bytes) {
    int count = bytes / 8;
    stamp++;
    for (int i = count - 1; i >= 0; i -= 8) out[i] = stamp;
    return count;
}

static void arrived(int count, const char *what) { require(in[count - 1] == stamp, what); }

static void *alloc_mem(int bytes) {
    void *memory;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
    return memset(memory, 0, bytes);
}

#include "chapters/files.h"
#include "chapters/messages.h"
#include "chapters/objects.h"
#include "chapters/types.h"
#include "chapters/windows.h"

int main(int argc, char **argv) {
    start(argc, argv);
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    out = calloc(1, LARGEST), in = calloc(1, LARGEST);
    if (wanted("messages")) messages();
    if (wanted("types")) types();
    if (wanted("objects")) objects();
    if (wanted("windows")) windows();
    if (wanted("files")) files();
    return finish();
}
