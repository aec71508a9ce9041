/* Taking datatypes apart, Fortran's parameterized types, external32, and MPI-1's constructors. */
#include "check.h"

#include <complex.h>
#include <float.h>
#include <stddef.h>

#ifdef LARGE
#define BY_FORM(small, large) large
#else
#define BY_FORM(small, large) small
#endif

static MPI_Datatype members[4];

/* Checks a type's contents, written as "integers | addresses | large counts | number of types". */
#define DECODES(type, combiner, want) check(!strcmp(decode(type, combiner), want), decode(type, combiner), __FILE__, __LINE__)

static const char *decode(MPI_Datatype type, int want)
{
	static char text[200];
	char *end = text;
	int integers[16], combiner;
	MPI_Aint addresses[16];
	MPI_Count counts[16];
	count_t ni, na, nc = 0, nt;

	BY_FORM(MPI_Type_get_envelope(type, &ni, &na, &nt, &combiner), MPI_Type_get_envelope_c(type, &ni, &na, &nc, &nt, &combiner));
	CHECK(combiner == want);
	CHECK(!BY_FORM(MPI_Type_get_contents(type, ni, na, nt, integers, addresses, members),
		       MPI_Type_get_contents_c(type, ni, na, nc, nt, integers, addresses, counts, members)));
	for (int i = 0; i < ni; i++)
		end += sprintf(end, "%d ", integers[i]);
	*end++ = '|';
	for (int i = 0; i < na; i++)
		end += sprintf(end, "%ld ", (long)addresses[i]);
	*end++ = '|';
	for (int i = 0; i < nc; i++)
		end += sprintf(end, "%ld ", (long)counts[i]);
	sprintf(end, "|%d", (int)nt);
	return text;
}

static void contents(void)
{
	count_t lengths[] = {1, 2}, places[] = {5, 9};
	bytes_t bytes[] = {0, 64};
	MPI_Datatype t, vector;
	int n, combiner;
	char want[64];

	WIDE(MPI_Type_contiguous)(3, MPI_INT, &t);
	DECODES(t, MPI_COMBINER_CONTIGUOUS, BY_FORM("3 |||1", "||3 |1"));
	CHECK(members[0] == MPI_INT);
	CHECK(MPI_Type_get_envelope(t, &n, &n, &n, &n) == BY_FORM(MPI_SUCCESS, MPI_ERR_TYPE));
	CHECK(MPI_Type_get_contents_c(t, 0, 0, 0, 1, NULL, NULL, NULL, members) == MPI_ERR_ARG);
	MPI_Type_dup(t, &t);
	DECODES(t, MPI_COMBINER_DUP, "|||1");
	WIDE(MPI_Type_create_hvector)(2, 3, -40, MPI_INT, &t);
	DECODES(t, MPI_COMBINER_HVECTOR, BY_FORM("2 3 |-40 ||1", "||2 3 -40 |1"));
	WIDE(MPI_Type_indexed)(2, lengths, places, MPI_INT, &t);
	DECODES(t, MPI_COMBINER_INDEXED, BY_FORM("2 1 2 5 9 |||1", "||2 1 2 5 9 |1"));
	WIDE(MPI_Type_create_hindexed_block)(2, 3, bytes, MPI_INT, &t);
	DECODES(t, MPI_COMBINER_HINDEXED_BLOCK, BY_FORM("2 3 |0 64 ||1", "||2 3 0 64 |1"));
	WIDE(MPI_Type_create_resized)(MPI_INT, -4, 12, &t);
	DECODES(t, MPI_COMBINER_RESIZED, BY_FORM("|-4 12 ||1", "||-4 12 |1"));
	WIDE(MPI_Type_create_subarray)(2, places, lengths, lengths, MPI_ORDER_C, MPI_INT, &t);
	sprintf(want, BY_FORM("2 5 9 1 2 1 2 %d |||1", "2 %d ||5 9 1 2 1 2 |1"), MPI_ORDER_C);
	DECODES(t, MPI_COMBINER_SUBARRAY, want);
	WIDE(MPI_Type_create_darray)(2, 1, 1, places, (int[]){MPI_DISTRIBUTE_BLOCK}, (int[]){MPI_DISTRIBUTE_DFLT_DARG},
				     (int[]){2}, MPI_ORDER_C, MPI_INT, &t);
	sprintf(want, BY_FORM("2 1 1 5 %d %d 2 %d |||1", "2 1 1 %d %d 2 %d ||5 |1"), MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_DFLT_DARG, MPI_ORDER_C);
	DECODES(t, MPI_COMBINER_DARRAY, want);

	/* A member outlives its first handle, and each one that is handed out is the program's to free. */
	WIDE(MPI_Type_vector)(2, 3, 4, MPI_INT, &vector);
	WIDE(MPI_Type_create_struct)(2, lengths, bytes, (MPI_Datatype[]){MPI_2INT, vector}, &t);
	MPI_Type_free(&vector);
	for (int i = 0; i < 2; i++) {
		DECODES(t, MPI_COMBINER_STRUCT, BY_FORM("2 1 2 |0 64 ||2", "||2 1 2 0 64 |2"));
		CHECK(members[0] == MPI_2INT);
		vector = members[1];
		DECODES(vector, MPI_COMBINER_VECTOR, BY_FORM("2 3 4 |||1", "||2 3 4 |1"));
		CHECK(MPI_Type_free(&vector) == MPI_SUCCESS);
	}

	MPI_Type_get_envelope(MPI_2INT, &n, &n, &n, &combiner);
	CHECK(combiner == MPI_COMBINER_NAMED && n == 0);
	CHECK(MPI_Type_get_contents(MPI_2INT, 0, 0, 4, NULL, NULL, members) == MPI_ERR_TYPE);
}

static void parameterized(void)
{
	MPI_Datatype t, again;
	long double wide = 1 + LDBL_EPSILON;
	double complex z = 1 + 2 * I;
	int n;

	MPI_Type_create_f90_integer(10, &t);
	MPI_Type_create_f90_integer(10, &again);
	MPI_Type_size(t, &n);
	CHECK(n == 8 && t == again && MPI_Type_free(&again) == MPI_ERR_TYPE);
	MPI_Type_dup(t, &again);
	DECODES(again, MPI_COMBINER_DUP, "|||1");
	CHECK(members[0] == t);
	DECODES(t, MPI_COMBINER_F90_INTEGER, "10 |||0");

	MPI_Type_create_f90_real(16, MPI_UNDEFINED, &t);
	DECODES(t, MPI_COMBINER_F90_REAL, "16 -32766 |||0");
	MPI_Reduce_local(&(long double){-1}, &wide, 1, t, MPI_SUM);
	CHECK(wide == LDBL_EPSILON);
	MPI_Type_create_f90_complex(6, 38, &t);
	DECODES(t, MPI_COMBINER_F90_COMPLEX, "6 38 |||0");
	MPI_Reduce_local(&(double complex){I}, &z, 1, t, MPI_PROD);
	CHECK(z == -2 + I);

	CHECK(MPI_Type_create_f90_real(34, 0, &t) == MPI_ERR_ARG && MPI_Type_create_f90_integer(39, &t) == MPI_ERR_ARG);
	CHECK(MPI_Type_create_f90_real(MPI_UNDEFINED, MPI_UNDEFINED, &t) == MPI_ERR_ARG);
}

static void external32(void)
{
	struct record { short s; long l[2]; float complex z; long double x; } in[2] = {{-2, {-3, 4}, 1 - 2 * I, 1.5}, {5, {6, 7}, 8, LDBL_MAX}}, out[2];
	bytes_t places[] = {0, offsetof(struct record, l), offsetof(struct record, z), offsetof(struct record, x)}, n, position = 1;
	unsigned char packed[69];
	MPI_Datatype t;

	WIDE(MPI_Type_create_struct)(4, (count_t[]){1, 2, 1, 1}, places,
				     (MPI_Datatype[]){MPI_SHORT, MPI_LONG, MPI_C_COMPLEX, MPI_LONG_DOUBLE}, &t);
	MPI_Type_commit(&t);
	WIDE(MPI_Pack_external_size)("external32", 2, t, &n);
	WIDE(MPI_Pack_external)("external32", in, 2, t, packed, sizeof packed, &position);
	CHECK(n == 68 && position == 69);
	CHECK(!memcmp(packed + 1, "\xff\xfe\xff\xff\xff\xfd\0\0\0\4\x3f\x80\0\0\xc0\0\0\0\x3f\xff\x80\0\0\0\0\0\0\0\0\0\0\0\0\0", 34));
	position = 1;
	WIDE(MPI_Unpack_external)("external32", packed, sizeof packed, &position, out, 2, t);
	for (int i = 0; i < 2; i++)
		CHECK(out[i].s == in[i].s && out[i].l[0] == in[i].l[0] && out[i].l[1] == in[i].l[1] && out[i].z == in[i].z && out[i].x == in[i].x);
	CHECK(position == 69);

	position = 2;
	CHECK(WIDE(MPI_Pack_external)("external32", in, 2, t, packed, sizeof packed, &position) == MPI_ERR_TRUNCATE);
	CHECK(WIDE(MPI_Pack_external)("external32", &(long){1L << 31}, 1, MPI_LONG, packed, 8, &position) == MPI_ERR_CONVERSION);
	CHECK(WIDE(MPI_Pack_external_size)("native", 1, t, &n) == MPI_ERR_UNSUPPORTED_DATAREP && position == 2);
}

static void removed(void)
{
	int lengths[] = {1, 2};
	MPI_Aint bytes[] = {8, 24}, lb, ub, extent;
	MPI_Datatype t;

	MPI_Address(lengths, &lb);
	CHECK(lb == (MPI_Aint)lengths);
	MPI_Type_hvector(2, 3, 40, MPI_INT, &t);
	DECODES(t, MPI_COMBINER_HVECTOR, "2 3 |40 ||1");
	MPI_Type_struct(2, lengths, bytes, (MPI_Datatype[]){MPI_INT, MPI_CHAR}, &t);
	DECODES(t, MPI_COMBINER_STRUCT, "2 1 2 |8 24 ||2");
	MPI_Type_hindexed(2, lengths, bytes, MPI_INT, &t);
	MPI_Type_lb(t, &lb);
	MPI_Type_ub(t, &ub);
	MPI_Type_extent(t, &extent);
	CHECK(lb == 8 && ub == 32 && extent == 24);
	MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-4, 0, 20}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &t);
	MPI_Type_get_extent(t, &lb, &extent);
	CHECK(lb == -4 && extent == 24);
}

int main(void)
{
	unsigned char byte = 200;

	start();
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	contents();
	parameterized();
	external32();
	removed();
	CHECK(MPI_Reduce_local(&(char){1}, &byte, 1, MPI_BYTE, MPI_MIN) == MPI_SUCCESS && byte == 1);
	return MPI_Finalize();
}
