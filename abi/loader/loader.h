/* The loader is an audit library (rtld-audit(7)) that has the dynamic linker take Highball's fronts
 * in place of another MPI's libraries. It is in every process of a job, so it brings no libc: one
 * would be a second copy, in a namespace of its own, that debuggers and sanitizers trip over. */
#ifndef HB_LOADER_H
#define HB_LOADER_H

#include "../core/valgrind.h"

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

#define LOADER "libhighball_loader.so"
#define AUDIT "LD_AUDIT="

/* system.c: what libc would give. */

/* kernel returns a negative error number on failure. */
long kernel(long number, long a, long b, long c, long d, long e, long f);
long open_to_read(const char *path);
void close_file(long fd);
bool file_exists(const char *path);
/* give_up ends the process, as the dynamic linker does when it can't load a program. */
void give_up(const char *message);

size_t length(const char *text);
bool equal(const char *a, const char *b);
/* after returns what follows prefix in text, or NULL if text does not begin with it. */
const char *after(const char *text, const char *prefix);
const char *base_name(const char *path);
size_t number(const char *text);
/* variable returns the value of the first entry that begins with "NAME=", or NULL. */
const char *variable(char **environment, const char *name_and_sign);

/* JOIN fills an array with strings, and is false if they don't fit. */
#define JOIN(array, ...) join(array, sizeof(array), (const char *const[]){__VA_ARGS__, NULL})
bool join(char *into, size_t size, const char *const *parts);

/* elf.c: questions about an object, loaded or on disk. */

bool defines(const struct link_map *object, const char *symbol);
bool has_dynamic_flag(const struct link_map *object, unsigned flag);
bool imports(const struct link_map *object, const char *symbol_prefix);
bool imports_tls_from(const struct link_map *importer, const struct link_map *object);
bool read_soname(const char *path, char soname[NAME_MAX + 1]);
/* The segment is all zeros if there is none. */
ElfW(Phdr) read_tls_segment(const char *path);

/* refuse.c: libraries that can't be replaced. */

void refuse_if_unreplaced(const struct link_map *object, char **environment);

/* restart.c: executing the program again, with one more setting. */

#define BIND_NOW "LD_BIND_NOW=1"

/* restart returns only if it fails. */
void restart(char **environment, const char *setting);
/* restart_unaudited does without LD_AUDIT, and has the fronts under lib found by the search path. */
void restart_unaudited(char **environment, const char *lib);
/* finish_restart returns the setting that a restart has added, or NULL. It takes that out of the
 * environment, unless it is BIND_NOW, which the program's children need too. */
const char *finish_restart(char **environment);

/* tls.c: room for the thread-local storage of the libraries that a program starts with. */

void tls_begin(char **environment, const char *added);
void tls_make_room(const struct link_map *object, char **environment, const char *lib);

#pragma GCC visibility pop

#endif
