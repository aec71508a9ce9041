/* Ends the job without entering Go: programs call MPI_Abort from signal handlers, and the
 * signal may have interrupted the core. Nothing here allocates, or waits without a limit. */
#include "private.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLUSH_SECONDS = 2, HYDRA_MILLISECONDS = 2000 };

static atomic_int launcher = -1;
static atomic_bool under_hydra;
static volatile sig_atomic_t abort_code;

void hb_find_launcher(void)
{
	static bool looked;

	if (looked)
		return;
	/* A rank's children inherit the variable but not the socket, and may have one of their own
	 * under its number. The launcher's is the kind that survives exec. */
	const char *fd = getenv("PMI_FD");
	if (fd && *fd >= '0' && *fd <= '9' && fcntl(atoi(fd), F_GETFD) == 0)
		launcher = atoi(fd);
	under_hydra = getenv("HYDI_CONTROL_FD") != NULL;
	looked = true;
}

void hb_follow_launcher(int fd)
{
	if (fd >= 0) {
		launcher = fd;
		under_hydra = false;
	}
}

void hb_say(const char *format, ...)
{
	char line[1024];
	va_list arguments;
	size_t length = hb_world.phase == HB_NEW && !hb_world.joined
	                    ? snprintf(line, sizeof line, "highball: ")
	                    : snprintf(line, sizeof line, "highball: rank %d: ", hb_world.rank);

	va_start(arguments, format);
	length += vsnprintf(line + length, sizeof line - length, format, arguments);
	va_end(arguments);
	if (length >= sizeof line)
		length = sizeof line - 1;
	line[length++] = '\n';
	if (write(STDERR_FILENO, line, length) < 0)
		return; /* there is nowhere else to say it */
}

/* Hydra drops the output that its proxy has yet to read when an abort comes. No event says that a pipe is empty. */
static void await_reader(int fd)
{
	struct stat file;
	int unread, looks = HYDRA_MILLISECONDS;

	while (fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) && ioctl(fd, FIONREAD, &unread) == 0 && unread > 0 && looks--)
		poll(NULL, 0, 1);
}

static _Noreturn void leave(int signo)
{
	char command[64];
	int code = abort_code;

	(void)signo;
	alarm(0);
	/* After MPI_Finalize the launcher no longer listens, and goes by the exit status. */
	if (hb_world.phase != HB_FINALIZED || hb_world.joined) {
		hb_find_launcher();
		for (int fd = STDOUT_FILENO; under_hydra && fd <= STDERR_FILENO; fd++)
			await_reader(fd);
		int length = snprintf(command, sizeof command, "cmd=abort exitcode=%d\n", code);
		send(launcher, command, length, MSG_NOSIGNAL | MSG_DONTWAIT);
		/* Its proxy dies, and our last words with it, if a reply that it owes finds us gone. */
		if (under_hydra && launcher >= 0)
			poll(&(struct pollfd){.fd = launcher, .events = POLLRDHUP}, 1, HYDRA_MILLISECONDS);
		if (hb_loaded.pmix_abort)
			hb_loaded.pmix_abort(code);
	}
	_exit(code != 0 && code % 256 == 0 ? 1 : code); /* 256 must not pass for success */
}

void hb_abort(int code)
{
	sigset_t mask;

	/* A program's last words are often in a stdio buffer. Flushing needs locks that another
	 * thread may never release, so an alarm cuts it short. */
	abort_code = code;
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
	sigfillset(&mask);
	sigdelset(&mask, SIGALRM);
	alarm(FLUSH_SECONDS);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	fflush(stdout);
	fflush(NULL);
	leave(0);
}

int hb_front_Abort(MPI_Comm comm, int errorcode, uintptr_t caller)
{
	(void)caller;
	(void)comm; /* a job can't outlive any of its ranks */
	hb_say("MPI_Abort was called with error code %d", errorcode);
	hb_abort(errorcode);
}
