/* What the dynamic linker calls. It holds its lock meanwhile, so static buffers are safe. */
#include "loader.h"

#define SELF "/highball/" LOADER

static char **environment;
static char lib[PATH_MAX]; /* the prefix's, with a slash at its end */
static bool starting = true, standing_aside;

/* With no libc there is no dladdr, but LD_AUDIT says where this file is. */
__attribute__((constructor)) static void begin(int argc, char **argv, char **envp)
{
	(void)argc, (void)argv;
	environment = envp;
	tls_begin(envp, finish_restart(envp));
	const char *entry = variable(envp, AUDIT);
	for (const char *c = entry; c && *c; c++) {
		const char *end = after(c, SELF);
		if (end && (*end == ':' || !*end) && c - entry < PATH_MAX - 1) {
			join(lib, (size_t)(c - entry) + 2, (const char *const[]){entry, NULL});
			return;
		}
		if (*c == ':')
			entry = c + 1;
	}
}

/* Under any audit library, glibc used to send every lazily bound call through a trampoline, and on
 * AArch64 that loses x8, where a large result is to go (bug 26643). The fix came in 2.35 with version 2
 * of this interface, so the version tells which dynamic linker this very process has. */
#ifndef FIRST_SAFE_VERSION
#ifdef __aarch64__
#define FIRST_SAFE_VERSION 2
#else
#define FIRST_SAFE_VERSION 1
#endif
#endif

/* As for the dynamic linker, the last entry counts, and any value but an empty one. */
static bool binds_now(void)
{
	const char *value = "";

	for (char **entry = environment; *entry; entry++)
		if (after(*entry, "LD_BIND_NOW="))
			value = after(*entry, "LD_BIND_NOW=");
	return *value;
}

/* Versions differ only in the auditing of calls, so any will do. */
unsigned la_version(unsigned version)
{
	char option[PATH_MAX];

	if (!*lib)
		return 0;
	if (version < FIRST_SAFE_VERSION && !binds_now()) {
		restart(environment, BIND_NOW);
		give_up("highball: this glibc corrupts calls under LD_AUDIT, and the program can't be started again to avoid that; set " BIND_NOW "\n");
	}
	/* Being here makes glibc do things at exit that Memcheck would blame on the program. */
	if (JOIN(option, VALGRIND_SUPPRESS, lib, "highball/" VALGRIND_FILE))
		ask_valgrind(VALGRIND_SET_OPTION, (uintptr_t)option, 0);
	return version;
}

static bool may_be_mpi(const char *name)
{
	return after(name, "libmpi") || after(name, "libfmpich") || after(name, "libopen-");
}

/* lib may hold other things than ours, another MPI among them. */
static bool is_standard(const char *soname)
{
	return equal(soname, "libmpi_abi.so.1") || equal(soname, "libmpifort_abi.so.1");
}

static bool is_ours(const char *path)
{
	const char *within = after(path, lib);
	return within && (after(within, "highball/") || is_standard(within));
}

static char *find_in(const char *folder, const char *soname)
{
	static char path[PATH_MAX];
	return JOIN(path, lib, folder, soname) && file_exists(path) ? path : NULL;
}

static char *replacement(const char *soname)
{
	static const char *const folders[] = {"highball/openmpi/", "highball/mpich/"};
	char *path = NULL;

	if (is_standard(soname))
		return find_in("", soname);
	for (size_t i = 0; i < sizeof folders / sizeof *folders && !path; i++)
		path = find_in(folders[i], soname);
	return path;
}

/* The C++ bindings are a layer over the C functions, so a program that uses them keeps its own
 * library of them. Most that link it do not, and get ours, which needs no other MPI installed. */
static bool needs_own_bindings(const char *name, const struct link_map *object)
{
	static const char world[] = "_ZN3MPI10COMM_WORLDE";

	if (!after(name, "libmpi_cxx.") && !after(name, "libmpicxx.") && !after(name, "libmpichcxx."))
		return false;
	while (object->l_prev)
		object = object->l_prev;
	for (; object; object = object->l_next)
		if (imports(object, world) || defines(object, world)) /* a program may hold a copy */
			return true;
	return false;
}

/* The name comes first as it was asked for, and then as each path that the search tries. A path
 * is judged by the soname in its file: libmpi.so may be any MPI. */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage)
{
	const char *base = base_name(name);
	char soname[NAME_MAX + 1], *path = NULL;

	if (standing_aside || !may_be_mpi(base) || is_ours(name) || needs_own_bindings(base, (const struct link_map *)*cookie))
		return (char *)name;
	if (base == name)
		path = replacement(name);
	else if (read_soname(name, soname))
		path = replacement(soname);
	/* A file that is swapped during the search keeps the other's path, from which a front could not
	 * find its core. So it gets an empty library that asks for the soname afresh. */
	if (path && base != name && stage != LA_SER_ORIG)
		path = find_in("highball/detour/", soname);
	return path ? path : (char *)name;
}

/* A rank may run the other MPI's mpicc or ompi_info, which need the insides of its libraries. */
static bool is_tool_of_another_mpi(const struct link_map *program)
{
	return imports(program, "opal_") || imports(program, "orte_") || defines(program, "MPII_Version_string");
}

/* It returns no flags, so calls between libraries are not audited and cost nothing. */
unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
	(void)cookie;
	if (space == LM_ID_BASE && !object->l_prev)
		standing_aside = is_tool_of_another_mpi(object);
	if (!standing_aside && !is_ours(object->l_name))
		refuse_if_unreplaced(object, environment);
	if (starting && space == LM_ID_BASE)
		tls_make_room(object, environment, lib);
	return 0;
}

void la_activity(uintptr_t *cookie, unsigned state)
{
	(void)cookie;
	if (state == LA_ACT_CONSISTENT)
		starting = false;
}
