/* The ways into Go. Each case must pass on the fiber and by cgo. */
#include "hazard.h"

#include <errno.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>

static unsigned long long switches;

static void add_switches(int tid)
{
	char path[64];
	unsigned long long count;

	snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);
	if (find_number(path, "voluntary_ctxt_switches:", 10, &count)) /* a keeper with no membarrier ends at once */
		switches += count;
}

/* Returns when none of the library's threads has woken for several of the keeper's ticks. */
static void await_stillness(void)
{
	for (unsigned long long before = -1; switches != before; usleep(40000)) {
		before = switches;
		switches = 0;
		other_threads(add_switches);
	}
}

static void an_idle_rank_has_no_timer(void)
{
	unsigned long long wakings;

	start();
	do { /* on a busy machine the keeper may be still only for lack of a turn */
		wakings = count_of("fiber_wakings");
		await_stillness();
	} while (fiber_is_on() && count_of("fiber_wakings") == wakings);
	warm_up();
}

static void forbid_membarrier(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &(struct sock_fprog){4, filter}) == 0);
}

static void without_membarrier(void)
{
	forbid_membarrier();
	start();
	await_stillness();
	churn(10000);
	CHECK((share_of("fiber_wakings") >= SAMPLE) == fiber_is_on());
}

static void membarrier_is_taken_away(void)
{
	start();
	forbid_membarrier();
	while (fiber_is_on() && share_of("fiber_wakings") < SAMPLE)
		await_stillness();
	churn(10000);
}

static void the_callers_state_is_kept(void)
{
	start();
	fesetround(FE_UPWARD);
	for (int i = 0; i < 20000; i++) {
		errno = EDOM;
		churn(1);
		CHECK(errno == EDOM && fegetround() == FE_UPWARD);
	}
}

static __thread char *callers_frame;

/* It needs more stack than the fiber has, and calls MPI. */
static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
	volatile char large[3 << 20];

	CHECK((size_t)(callers_frame - large) < sizeof large + (16 << 10));
	large[0] = large[sizeof large - 1] = 0;
	churn(1);
	*(int *)inout += *(int *)in * *count + large[0];
}

static void reduce(void)
{
	MPI_Op op;
	int sum = 2;

	callers_frame = __builtin_frame_address(0);
	MPI_Op_create(add, true, &op);
	MPI_Reduce_local(&(int){3}, &sum, 1, MPI_INT, op);
	MPI_Op_free(&op);
	CHECK(sum == 5);
}

enum { STACK = 4 << 20 };

static void call_and_call_back(void)
{
	for (int i = 0; i < SAMPLE; i++)
		cross(), reduce();
}

/* glibc would read /proc/self/maps for each call, if the runtime asked it where the main thread's stack is. */
static void user_level_stacks(void)
{
	ucontext_t outer, inner;

	start();
	getcontext(&inner);
	inner.uc_stack = (stack_t){.ss_sp = mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), .ss_size = STACK};
	inner.uc_link = &outer;
	makecontext(&inner, call_and_call_back, 0);
	unsigned long long reads = read_number("/proc/thread-self/io", "syscr:", 10);
	swapcontext(&outer, &inner);
	CHECK(read_number("/proc/thread-self/io", "syscr:", 10) - reads < SAMPLE / 10);
}

enum { THREADS = 3, ROUNDS = 12 };

static MPI_Comm comm;

/* Bursts of calls that allocate, fail, call back and block, with pauses in which others have their turn. */
static void *burst(void *number)
{
	unsigned seed = (uintptr_t)number;

	for (int round = 0; round < ROUNDS; round++, usleep(rand_r(&seed) % 12000))
		for (int i = 0, value; i < 5000; i++)
			switch (rand_r(&seed) % 200) {
			case 0 ... 3: churn(1); break;
			case 4: CHECK(MPI_Send(&i, -1, MPI_INT, 0, 0, comm) == MPI_ERR_COUNT); break;
			case 5: CHECK(MPI_Send(&i, 1, MPI_INT, 9, 0, comm) == MPI_ERR_RANK); break;
			case 6: reduce(); break;
			case 7:
				MPI_Sendrecv(&i, 1, MPI_INT, 0, (int)(uintptr_t)number, &value, 1, MPI_INT, 0, (int)(uintptr_t)number, comm, MPI_STATUS_IGNORE);
				CHECK(value == i);
				break;
			default: cross();
			}
	CHECK(count_of(fiber_is_on() ? "calls_on_fiber" : "calls_by_cgo") > ROUNDS * 5000);
	return NULL;
}

static void *receive_last(void *unused)
{
	warm_up();
	MPI_Recv(NULL, 0, MPI_INT, 0, 999, comm, MPI_STATUS_IGNORE);
	return unused;
}

/* Threads end in every state, and new ones take over their goroutines. */
static void threads_and_the_collector(void)
{
	pthread_t threads[THREADS], waiter;
	pthread_attr_t roomy;

	start();
	MPI_Comm_dup(MPI_COMM_SELF, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	CHECK(pthread_create(&waiter, NULL, receive_last, NULL) == 0);
	pthread_attr_init(&roomy);
	pthread_attr_setstacksize(&roomy, STACK);
	for (uintptr_t wave = 1; wave <= THREADS; wave += THREADS - 1) {
		for (uintptr_t i = 0; i < wave; i++)
			CHECK(pthread_create(&threads[i], &roomy, burst, (void *)(wave + i)) == 0);
		for (uintptr_t i = 0; i < wave; i++)
			pthread_join(threads[i], NULL);
	}
	MPI_Send(NULL, 0, MPI_INT, 0, 999, comm);
	pthread_join(waiter, NULL);
}

static void *call_while_cancelled(void *finished)
{
	pthread_cancel(pthread_self());
	for (int i = 0; i < SAMPLE; i++)
		cross();
	*(bool *)finished = true;
	pthread_testcancel();
	return NULL;
}

static void a_call_is_no_cancellation_point(void)
{
	pthread_t thread;
	bool finished = false;
	void *result;

	start();
	CHECK(pthread_create(&thread, NULL, call_while_cancelled, &finished) == 0 && pthread_join(thread, &result) == 0);
	CHECK(finished && result == PTHREAD_CANCELED);
}

/* The receiver calls nothing while its background goroutine takes in the data. */
static void progress_while_the_fiber_rests(void)
{
	enum { ROUNDS = 5, LENGTH = 1 << 20 };
	static volatile char data[LENGTH];
	int rank = start();

	for (char round = 1; round <= ROUNDS; round++) {
		MPI_Request request;
		if (rank == 0) {
			memset((char *)data, round, LENGTH);
			MPI_Recv(NULL, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			MPI_Ssend((char *)data, LENGTH, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
			continue;
		}
		warm_up();
		MPI_Irecv((char *)data, LENGTH, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
		MPI_Send(NULL, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
		while (data[0] != round || data[LENGTH - 1] != round)
			sched_yield();
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	CASE(an_idle_rank_has_no_timer);
	CASE(without_membarrier);
	CASE(membarrier_is_taken_away);
	CASE(the_callers_state_is_kept);
	CASE(user_level_stacks);
	CASE(threads_and_the_collector);
	CASE(a_call_is_no_cancellation_point);
	CASE(progress_while_the_fiber_rests);
	CHECK(!"a known case");
}
