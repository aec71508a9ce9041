/* Ends a process that is about to run on another MPI. */
#include "loader.h"

#include <fcntl.h>

/* Profilers and serial stubs define some of MPI's names too, but not under these file names. */
static bool is_mpi(const struct link_map *object)
{
	const char *rest = after(base_name(object->l_name), "libmpi");
	bool named_so = rest && (*rest == '.' || *rest == '_' || *rest == '-' || after(rest, "ch") || after(rest, "fort"));

	if (defines(object, "PMPI_Init"))
		return named_so || defines(object, "OMPI_C_MPI_DUP_FN") || defines(object, "MPIR_Dup_fn");
	return named_so && (defines(object, "pmpi_init_") || defines(object, "pmpi_init_f08_"));
}

/* A rank closes the launcher's socket to the programs that it starts. They may link an MPI that
 * they never call, and if they do call it, it refuses for itself. */
static bool is_outside_the_job(char **environment)
{
	const char *fd = variable(environment, "PMI_FD=");
	return fd && kernel(SYS_fcntl, (long)number(fd), F_GETFD, 0, 0, 0, 0) < 0;
}

static void refuse(const struct link_map *object, const char *complaint)
{
	static char program[PATH_MAX], message[3 * PATH_MAX];

	kernel(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, sizeof program - 1, 0, 0);
	JOIN(message, "highball: ", program, *object->l_name ? ": " : "", object->l_name, " ", complaint,
	     "; build the program with Highball's compiler wrappers, or set OMPI_MCA_replace_mpi=off to leave it to its own MPI\n");
	give_up(message);
}

void refuse_if_unreplaced(const struct link_map *object, char **environment)
{
	if (is_mpi(object) && !is_outside_the_job(environment))
		refuse(object, *object->l_name ? "is an MPI library that Highball has no replacement for"
					       : "has an MPI linked in statically, which Highball can't replace");
}
