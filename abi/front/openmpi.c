/* What Open MPI's headers have programs take from the library, other than functions of the
 * standard and predefined handles. */
#include "bindings.h"
#include "translate.h"

/* Fortran's sentinels are common blocks, so a Fortran program brings its own, which win. */
#define COMMON _Alignas(16)
COMMON int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
COMMON int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
COMMON char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
COMMON abi_Status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;

abi_Status *MPI_F_STATUS_IGNORE = &mpi_fortran_status_ignore_, *MPI_F_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;
abi_Status *MPI_F08_STATUS_IGNORE = &mpi_fortran_status_ignore_, *MPI_F08_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;

/* This one is not in the standard. Hints may be ignored, so what is left is to check the session. */
int PMPI_Session_set_info(abi_Session session, abi_Info hints)
{
	uintptr_t caller = hb_caller(PMPI_Session_set_info), info;
	int code = hb_core_Session_get_info(hb_handle_in(session), (uintptr_t)&info, caller);

	(void)hints;
	return hb_result(code != MPI_SUCCESS ? code : hb_core_Info_free((uintptr_t)&info, caller));
}
extern __typeof__(PMPI_Session_set_info) MPI_Session_set_info __attribute__((weak, alias("PMPI_Session_set_info")));

/* Programs may call the predefined callbacks, and not only pass them. */

static int copy_nothing(void *object, int keyval, void *state, void *in, void **out, int *flag)
{
	(void)object, (void)keyval, (void)state, (void)in, (void)out;
	*flag = false;
	return MPI_SUCCESS;
}

static int copy_value(void *object, int keyval, void *state, void *in, void **out, int *flag)
{
	(void)object, (void)keyval, (void)state;
	*out = in;
	*flag = true;
	return MPI_SUCCESS;
}

static int delete_nothing(void *object, int keyval, void *value, void *state)
{
	(void)object, (void)keyval, (void)value, (void)state;
	return MPI_SUCCESS;
}

#define CALLBACKS(prefix) \
	extern __typeof__(copy_nothing) prefix##NULL_COPY_FN __attribute__((alias("copy_nothing"))); \
	extern __typeof__(copy_value) prefix##DUP_FN __attribute__((alias("copy_value"))); \
	extern __typeof__(delete_nothing) prefix##NULL_DELETE_FN __attribute__((alias("delete_nothing")))

CALLBACKS(OMPI_C_MPI_);
CALLBACKS(OMPI_C_MPI_COMM_);
CALLBACKS(OMPI_C_MPI_TYPE_);
CALLBACKS(OMPI_C_MPI_WIN_);

HB_REFUSE_BINDING(ompi_op_set_cxx_callback, "the reduction functions")
HB_REFUSE_BINDING(ompi_errhandler_create, "the error handlers")
HB_REFUSE_BINDING(ompi_errhandler_invoke, "the error handlers")
HB_REFUSE_BINDING(ompi_attr_create_keyval, "the attribute keys")
HB_REFUSE_BINDING(opal_class_initialize, "the data representations")

/* MPI::Init stores handlers in this object, for communicators, files and windows. All throw alike. */
uintptr_t hb_throwing_handler(void)
{
	uintptr_t word = 0;

	for (size_t at = 0; !word && at < sizeof ompi_mpi_errors_throw_exceptions; at += sizeof word)
		memcpy(&word, ompi_mpi_errors_throw_exceptions + at, sizeof word);
	return word;
}

/* libmpi_cxx binds these as it loads. Being zero, they lead it to the refusals above. */
COMMON char ompi_errcodes_intern[128], ompi_registered_datareps[64], opal_list_item_t_class[64];
int ompi_errcode_intern_lastused, opal_class_init_epoch = 1;
bool opal_uses_threads;
