/* Loads the core, and undoes what its runtime does to the process as it starts. */
#include "private.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct hb_loaded hb_loaded;

/* The core is found from this library's real file, so the prefix can be moved or linked to. */
static void find_directory(void)
{
	Dl_info self;
	void *handle;
	static char origin[PATH_MAX], path[2 * PATH_MAX], real[PATH_MAX]; /* the caller may have little stack */

	/* The origin is absolute, so it holds after a chdir; the file's name may not be. */
	if (!dladdr1(&hb_loaded, &self, &handle, RTLD_DL_LINKMAP) || dlinfo(handle, RTLD_DI_ORIGIN, origin) != 0)
		hb_die("%s: the MPI library can't find its own file", hb_call_name());
	snprintf(path, sizeof path, "%s/%s", origin, basename(self.dli_fname));
	if (!realpath(path, real))
		hb_die("%s: %s: %s", hb_call_name(), path, strerror(errno));
	*strrchr(real, '/') = '\0';
	if (snprintf(hb_loaded.directory, PATH_MAX, "%s/%s", real, hb_core_folder) >= PATH_MAX)
		hb_die("%s: %s: %s", hb_call_name(), real, strerror(ENAMETOOLONG));
}

#define MIXED "the prefix mixes two builds, so install it again"

static void *resolve(void *core, const char *name)
{
	void *symbol = dlsym(core, name);
	if (!symbol)
		hb_die("%s: %s; " MIXED, hb_call_name(), dlerror());
	return symbol;
}

static int find_code(struct dl_phdr_info *object, size_t size, void *inside)
{
	(void)size;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && (uintptr_t)inside - start < segment->p_memsz) {
			hb_loaded.code = start;
			hb_loaded.code_size = segment->p_memsz;
			return 1;
		}
	}
	return 0;
}

static void fail(const char *reason)
{
	if (hb_thread.frame)
		hb_die("%s: %s", hb_call_name(), reason);
	hb_die("%s", reason);
}

static void open_core(void)
{
	static char path[PATH_MAX + 32];

	snprintf(path, sizeof path, "%s/libhighball_core.so", hb_loaded.directory);
	void *core = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!core)
		hb_die("%s: can't load the MPI library's core: %s", hb_call_name(), dlerror());
	void (*set_failure_handler)(void (*)(const char *)) = resolve(core, "hb_set_failure_handler");
	set_failure_handler(fail);
	hb_loaded.keep_signals_blocked = resolve(core, "hb_keep_signals_blocked");
	hb_loaded.call = resolve(core, "hb_call");
	hb_loaded.serve = resolve(core, "hb_serve");
	hb_loaded.start_helper = resolve(core, "hb_start_helper");
	hb_loaded.pmix_abort = resolve(core, "hb_pmix_abort");
	dl_iterate_phdr(find_code, hb_loaded.call);

	/* The runtime starts on a thread of its own, and a crossing waits until it has. */
	uint32_t (*checksum)(void) = resolve(core, "hb_checksum");
	hb_loaded.keep_signals_blocked();
	if (checksum() != HB_CHECKSUM)
		hb_die("%s: %s has other functions than its front; " MIXED, hb_call_name(), path);
}

void hb_load(void)
{
	fenv_t floating_point;

	hb_find_launcher();
	find_directory();

	hb_prepare_keeper();
	hb_make_room();
	feholdexcept(&floating_point);
	hb_save_handlers();
	hb_hide_go_settings();

	open_core();
	hb_core_start((uintptr_t)&hb_invokers);
	hb_core_meet_thread(1);

	hb_restore_go_settings();
	hb_install_handlers();
	fesetenv(&floating_point);
	hb_restore_descriptors();
}
