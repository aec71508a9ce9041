/* GODEBUG and the like are meant for the user's Go programs. They would override the settings
 * that are linked into the core and that keep it safe. The runtime reads the array of variables
 * that follows argv, whatever setenv has done since, so entries of that array are swapped while
 * it starts. HIGHBALL_GOGC=50 reaches the core as GOGC=50, for those who debug it. */
#include "private.h"

#include <string.h>

#define OURS "HIGHBALL_"

static char **initial_environ;

static struct swap {
	char **slot, *original, *replacement;
} swaps[32];
static size_t swapped;

__attribute__((constructor)) static void find_initial_environ(int argc, char **argv)
{
	initial_environ = argv + argc + 1;
}

static bool has_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_go_setting(const char *entry)
{
	static const char *const names[] = {"GODEBUG=", "GOGC=", "GOMAXPROCS=", "GOMEMLIMIT=", "GOTRACEBACK="};

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		if (has_prefix(entry, names[i]))
			return true;
	return false;
}

void hb_hide_go_settings(void)
{
	for (char **slot = initial_environ; *slot && swapped < sizeof swaps / sizeof *swaps; slot++) {
		char *replacement;
		if (is_go_setting(*slot))
			replacement = "GOMAXPROCS=2"; /* spares the runtime a processor for every core */
		else if (has_prefix(*slot, OURS) && is_go_setting(*slot + strlen(OURS)))
			replacement = *slot + strlen(OURS);
		else
			continue;
		swaps[swapped++] = (struct swap){slot, *slot, replacement};
		*slot = replacement;
	}
}

void hb_restore_go_settings(void)
{
	while (swapped > 0) {
		struct swap *swap = &swaps[--swapped];
		if (*swap->slot == swap->replacement)
			*swap->slot = swap->original;
	}
}
