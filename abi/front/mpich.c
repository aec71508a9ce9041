/* What MPICH's header has programs take from the library, other than functions of the standard. */
#include "bindings.h"
#include "translate.h"

int *const hb_unweighted __asm__("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
int *const hb_weights_empty __asm__("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
const MPI_T_pvar_handle hb_all_handles __asm__("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;

/* The Fortran library sets these two. */
int *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;

abi_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
abi_Status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
abi_Status *MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;

/* Its result is no error code, so it cannot be refused like the other extensions. */
int PMPIX_Request_is_complete(abi_Request request)
{
	int flag = false;

	hb_result(hb_core_Request_get_status(hb_request_in(request), (uintptr_t)&flag, (uintptr_t)MPI_STATUS_IGNORE,
	                                     hb_caller(PMPIX_Request_is_complete)));
	return flag;
}
extern __typeof__(PMPIX_Request_is_complete) MPIX_Request_is_complete __attribute__((weak, alias("PMPIX_Request_is_complete")));

int MPIR_Dup_fn(abi_Comm object, int keyval, void *state, void *in, void **out, int *flag)
{
	(void)object, (void)keyval, (void)state;
	*out = in;
	*flag = true;
	return MPI_SUCCESS;
}

HB_REFUSE_BINDING(MPII_Op_set_cxx, "the reduction functions")
HB_REFUSE_BINDING(MPII_Errhandler_set_cxx, "the error handlers")
HB_REFUSE_BINDING(MPII_Keyval_set_proxy, "the attribute keys")
