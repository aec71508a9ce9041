/* Under any audit library, glibc sizes each thread's static TLS before it has seen the program's
 * libraries, which must then fit in a reserve of under 2 KiB. Those of sanitizers and of jemalloc
 * don't. A tunable enlarges the reserve, but that comes out of every thread's stack, so a generous
 * value for all would break the programs that ask for small stacks. Instead the rare program that
 * needs more is started again with just enough, before any of its code has run. */
#include "loader.h"

#define TUNABLES "GLIBC_TUNABLES="
#define RESERVE "glibc.rtld.optional_static_tls="

enum {
	DEFAULT_RESERVE = 512,
	ALLOWANCE = 1024, /* what may be taken from the reserve that there is */
};

static size_t needed, granted;

static size_t users_reserve(char **environment)
{
	size_t reserve = DEFAULT_RESERVE;

	for (const char *c = variable(environment, TUNABLES); c && *c; c++)
		if (after(c, RESERVE))
			reserve = number(after(c, RESERVE));
	return reserve;
}

void tls_begin(char **environment, const char *added)
{
	if (added && after(added, TUNABLES RESERVE))
		granted = number(after(added, TUNABLES RESERVE)) - users_reserve(environment);
}

static const char *decimal(size_t value)
{
	static char digits[24];
	char *first = &digits[sizeof digits - 1];

	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	return first;
}

/* Storage must be static if any code reaches it at a fixed offset from the thread pointer, as a
 * program's always does. Only on x86-64 does every linker mark the libraries that do. */
static bool uses_fixed_offsets(const struct link_map *object)
{
#ifdef __x86_64__
	return !object->l_prev || has_dynamic_flag(object, DF_STATIC_TLS);
#else
	return object;
#endif
}

static bool must_be_static(const struct link_map *object)
{
	for (const struct link_map *user = object->l_prev; user; user = user->l_prev)
		if (uses_fixed_offsets(user) && imports_tls_from(user, object))
			return true;
	return uses_fixed_offsets(object);
}

/* The alignment of static TLS is fixed early too, and no tunable raises it. Elsewhere than on x86-64
 * a library that merely might need it would lose the loader for nothing. */
static bool is_overaligned(size_t alignment)
{
#ifdef __x86_64__
	enum { LEAST_ALIGNMENT = 64 };
	return alignment > LEAST_ALIGNMENT && alignment > read_tls_segment("/proc/self/exe").p_align;
#else
	(void)alignment;
	return false;
#endif
}

void tls_make_room(const struct link_map *object, char **environment, const char *lib)
{
	char tunable[80];

	if (!object->l_prev || !must_be_static(object)) /* the program's own has been counted */
		return;
	ElfW(Phdr) segment = read_tls_segment(object->l_name);
	if (is_overaligned(segment.p_align))
		restart_unaudited(environment, lib);
	needed += segment.p_memsz + segment.p_align;
	/* glibc reads every entry of this name, and the last wins. If the restart fails, the dynamic
	 * linker goes on, and says so if it runs out of room. */
	if (needed > granted + ALLOWANCE && JOIN(tunable, TUNABLES RESERVE, decimal(users_reserve(environment) + needed)))
		restart(environment, tunable);
}
