/* The commonest short reductions: the sum, minimum and maximum of doubles and signed integers.
 * They give the very bits that internal/reduce would, and leave it the rules for NaN. */
#ifndef HB_EXPRESS_FOLD_H
#define HB_EXPRESS_FOLD_H

#include "express_lane.h"

union number {
	int64_t integer;
	double real;
};

INLINE struct hb_post *post_of(const struct hb_team *team, int rank, uint64_t round)
{
	return &team->posts[rank][round % HB_BOARD_SLOTS];
}

INLINE bool can_fold(int number, MPI_Op op) { return number && (op == MPI_SUM || op == MPI_MIN || op == MPI_MAX); }

/* Maps a number to an integer in the same order, with -0 before +0. */
INLINE int64_t order_of(union number n, bool real) { return real && n.integer < 0 ? n.integer ^ INT64_MAX : n.integer; }

INLINE union number combine(union number a, union number b, bool real, MPI_Op op)
{
	if (op != MPI_SUM)
		return (order_of(a, real) < order_of(b, real)) == (op == MPI_MIN) ? a : b;
	if (real)
		return (union number){.real = a.real + b.real};
	return (union number){.integer = (int64_t)((uint64_t)a.integer + (uint64_t)b.integer)};
}

/* Folds the posts of a round in the team's order, unless one holds a NaN. */
INLINE bool fold(const struct hb_team *team, uint64_t round, int number, MPI_Op op, char *result, size_t size)
{
	bool real = number == HB_NUMBER_FLOAT64, narrow = number == HB_NUMBER_INT32;
	union number stack[HB_BOARD_RANKS];
	int32_t half;

	for (size_t at = 0; at < size; at += narrow ? sizeof half : sizeof *stack) {
		union number *top = stack;

		for (const int8_t *step = team->order; step < team->order + 2 * team->size - 1; step++) {
			if (*step == HB_COMBINE_TOP) {
				top--;
				top[-1] = combine(top[0], top[-1], real, op);
			} else if (narrow) {
				memcpy(&half, post_of(team, *step, round)->payload + at, sizeof half);
				top++->integer = half;
			} else {
				memcpy(top, post_of(team, *step, round)->payload + at, sizeof *top);
				if (real && (uint64_t)top->integer << 1 > UINT64_C(0x7ff) << 53)
					return false;
				top++;
			}
		}
		if (half = (int32_t)top[-1].integer, narrow)
			memcpy(result + at, &half, sizeof half);
		else
			memcpy(result + at, &top[-1], sizeof *top);
	}
	return true;
}

#endif
