/* A program with no MPI, which shows what it was started with, and runs a thread on the least stack.
 * With -DLIBRARY, the thread-local storage that it may use. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#ifdef LIBRARY
__thread char storage[100000];
#else

extern char **environ;
extern __thread char storage[];

static void *idle(void *argument) { return argument; }

int main(int argc, char **argv)
{
	char name[16];

#ifdef STORAGE
	storage[99999] = 1;
#else
	pthread_attr_t small;
	pthread_t thread;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	if (pthread_create(&thread, &small, idle, NULL) != 0 || pthread_join(thread, NULL) != 0)
		return 1;
#endif
	prctl(PR_GET_NAME, name);
	printf("%s", name);
	for (int i = 1; i < argc; i++)
		printf("[%s]", argv[i]);
	for (char **entry = environ; *entry; entry++)
		if (strncmp(*entry, "GLIBC_", 6) == 0 || strncmp(*entry, "HIGHBALL_RE", 11) == 0 || strncmp(*entry, "LD_BIND", 7) == 0)
			printf(" %s", *entry);
	return puts("") < 0;
}
#endif
