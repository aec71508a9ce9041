/* Short reductions of awkward numbers. Each blocking result must have the bits of the non-blocking
 * one. Neither may spring a floating-point trap. */
#define _GNU_SOURCE
#include "check.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { STEPS = 1500, MOST = 5 };

static uint64_t shared = 1, own;

static uint64_t draw(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return *state >> 33;
}

#define PICK(state, choices) (choices[draw(state) % (sizeof choices / sizeof *choices)])

int main(void)
{
	const double reals[] = {0.0, -0.0, 0.1, -0.3, 1e16, -1e16, 3, DBL_MAX, DBL_TRUE_MIN, INFINITY, -INFINITY, 1 / 3.0, nan("1"), -nan("2")};
	const int64_t wides[] = {0, 1, -1, INT64_MAX, INT64_MIN, 1LL << 40};
	const int32_t narrows[] = {0, 1, -1, INT32_MAX, INT32_MIN, 77};
	const MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_INT64_T, MPI_UINT64_T, MPI_INT, MPI_UNSIGNED};
	const MPI_Op ops[] = {MPI_SUM, MPI_SUM, MPI_MIN, MPI_MAX, MPI_PROD};

	start();
	own = (uint64_t)rank + 2;
	for (int step = 0; step < STEPS; step++) {
		union {
			double reals[MOST];
			int64_t wides[MOST];
			int32_t narrows[MOST];
		} in = {0}, out = {0}, wanted = {0};
		MPI_Datatype type = PICK(&shared, types);
		MPI_Op op = PICK(&shared, ops);
		int count = 1 + (int)(draw(&shared) % MOST);
		MPI_Request request;

		if (step == STEPS / 2)
			feenableexcept(FE_INVALID | FE_OVERFLOW);
		for (int i = 0; i < count; i++)
			if (type == MPI_DOUBLE)
				in.reals[i] = PICK(&own, reals);
			else if (type == MPI_INT || type == MPI_UNSIGNED)
				in.narrows[i] = PICK(&own, narrows);
			else
				in.wides[i] = PICK(&own, wides);
		if (step % 2)
			MPI_Allreduce(&in, &out, count, type, op, WORLD);
		else
			out = in, MPI_Allreduce(MPI_IN_PLACE, &out, count, type, op, WORLD);
		MPI_Iallreduce(&in, &wanted, count, type, op, WORLD, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		CHECK(memcmp(&out, &wanted, sizeof out) == 0);
	}
	return MPI_Finalize();
}
