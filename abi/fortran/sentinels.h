/* MPI_BOTTOM and the like are variables in Fortran, known by their addresses. A program defines
 * them itself, as common blocks or by copy relocation, and its definitions prevail over ours. So
 * they keep default visibility, and the library is never linked with -Bsymbolic. */
#ifndef HB_SENTINELS_H
#define HB_SENTINELS_H

#include <stdbool.h>

#include "mpi.h"

/* sentinels.c defines this as nothing. */
#ifndef HB_SHARED
#define HB_SHARED extern
#endif

/* Compilers expect a common block to be aligned for vectors. */
#define HB_COMMON __attribute__((aligned(64)))

#define HB_SENTINEL(name, test) \
	static inline bool hb_is_##name(const void *at) { return test; }

typedef int hb_fortran_status[MPI_F_STATUS_SIZE];

#if defined HB_ABI_OPENMPI

/* Open MPI keeps these in its C library. */
extern int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
extern int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
extern hb_fortran_status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;
extern char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

HB_SENTINEL(bottom, at == &mpi_fortran_bottom_)
HB_SENTINEL(in_place, at == &mpi_fortran_in_place_)
HB_SENTINEL(buffer_automatic, ((void)at, false))
HB_SENTINEL(status_ignore, at == mpi_fortran_status_ignore_ || at == mpi_fortran_statuses_ignore_)
HB_SENTINEL(errcodes_ignore, at == &mpi_fortran_errcodes_ignore_)
HB_SENTINEL(unweighted, at == &mpi_fortran_unweighted_)
HB_SENTINEL(weights_empty, at == &mpi_fortran_weights_empty_)
HB_SENTINEL(argv_null, at == &mpi_fortran_argv_null_)
HB_SENTINEL(argvs_null, at == &mpi_fortran_argvs_null_)

#elif defined HB_ABI_MPICH

HB_SHARED struct {
	int bottom, in_place;
	hb_fortran_status status_ignore;
} mpipriv1_ HB_COMMON;
HB_SHARED struct {
	hb_fortran_status statuses_ignore;
	int errcodes_ignore;
} mpipriv2_ HB_COMMON;
HB_SHARED struct {
	char argvs_null, argv_null;
} mpiprivc_ HB_COMMON;
HB_SHARED int mpifcmb5_ HB_COMMON, mpifcmb9_ HB_COMMON, mpifcmba_ HB_COMMON;

/* Its mpi_f08 has a second set, whose statuses are in the C library. */
#define HB_F08(name) __mpi_f08_link_constants_MOD_mpi_##name
HB_SHARED int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern hb_fortran_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
HB_SHARED int HB_F08(buffer_automatic), HB_F08(errcodes_ignore), HB_F08(unweighted), HB_F08(weights_empty);
HB_SHARED char HB_F08(argv_null), HB_F08(argvs_null);

HB_SENTINEL(bottom, at == &mpipriv1_.bottom || at == &MPIR_F08_MPI_BOTTOM)
HB_SENTINEL(in_place, at == &mpipriv1_.in_place || at == &MPIR_F08_MPI_IN_PLACE)
HB_SENTINEL(buffer_automatic, at == &mpifcmba_ || at == &HB_F08(buffer_automatic))
HB_SENTINEL(status_ignore, at == mpipriv1_.status_ignore || at == mpipriv2_.statuses_ignore ||
	at == MPIR_F08_MPI_STATUS_IGNORE_OBJ || at == MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
HB_SENTINEL(errcodes_ignore, at == &mpipriv2_.errcodes_ignore || at == &HB_F08(errcodes_ignore))
HB_SENTINEL(unweighted, at == &mpifcmb5_ || at == &HB_F08(unweighted))
HB_SENTINEL(weights_empty, at == &mpifcmb9_ || at == &HB_F08(weights_empty))
HB_SENTINEL(argv_null, at == &mpiprivc_.argv_null || at == &HB_F08(argv_null))
HB_SENTINEL(argvs_null, at == &mpiprivc_.argvs_null || at == &HB_F08(argvs_null))

#else

/* The common blocks of mpif.h. Their names have no underscore, so that -fsecond-underscore
 * leaves them alone; -fno-underscoring gives the second spelling. */
HB_SHARED struct {
	int bottom, in_place, buffer_automatic, errcodes_ignore, unweighted, weights_empty;
} highballmpi_ HB_COMMON, highballmpi HB_COMMON;
HB_SHARED struct {
	char argv_null, argvs_null;
} highballargv_ HB_COMMON, highballargv HB_COMMON;
HB_SHARED struct {
	hb_fortran_status status_ignore, statuses_ignore;
} highballstatus_ HB_COMMON, highballstatus HB_COMMON;

/* mpi_f08's statuses have a type of their own. */
HB_SHARED hb_fortran_status highball_f08_status_ignore HB_COMMON, highball_f08_statuses_ignore HB_COMMON;

#define HB_AT(block, member) (at == &block##_.member || at == &block.member)
HB_SENTINEL(bottom, HB_AT(highballmpi, bottom))
HB_SENTINEL(in_place, HB_AT(highballmpi, in_place))
HB_SENTINEL(buffer_automatic, HB_AT(highballmpi, buffer_automatic))
HB_SENTINEL(status_ignore, HB_AT(highballstatus, status_ignore) || HB_AT(highballstatus, statuses_ignore) ||
	at == highball_f08_status_ignore || at == highball_f08_statuses_ignore)
HB_SENTINEL(errcodes_ignore, HB_AT(highballmpi, errcodes_ignore))
HB_SENTINEL(unweighted, HB_AT(highballmpi, unweighted))
HB_SENTINEL(weights_empty, HB_AT(highballmpi, weights_empty))
HB_SENTINEL(argv_null, HB_AT(highballargv, argv_null))
HB_SENTINEL(argvs_null, HB_AT(highballargv, argvs_null))

#endif
#endif
