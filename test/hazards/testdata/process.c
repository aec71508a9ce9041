#include "hazard.h"

#include <fenv.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static void no_runtime_before_init(void)
{
	int flag, version, subversion;

	CHECK(MPI_Initialized(&flag) == MPI_SUCCESS && !flag);
	CHECK(MPI_Finalized(&flag) == MPI_SUCCESS && !flag);
	CHECK(MPI_Get_version(&version, &subversion) == MPI_SUCCESS && version == MPI_VERSION);
	CHECK(MPI_Wtime() > 0 && MPI_Wtick() > 0 && MPI_Pcontrol(1) == MPI_SUCCESS);
	CHECK(other_threads(NULL) == 0);
	start();
	CHECK(other_threads(NULL) > 0);
}

static void *is_not_main(void *unused)
{
	int flag;

	CHECK(MPI_Is_thread_main(&flag) == MPI_SUCCESS && !flag);
	return unused;
}

static void front_answers(void)
{
	int rank = start(), value, sum;

	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	CHECK(MPI_Comm_size(MPI_COMM_WORLD, &value) == MPI_SUCCESS && value == 2 && sum == 1);
	CHECK(MPI_Comm_size(MPI_COMM_SELF, &value) == MPI_SUCCESS && value == 1);
	CHECK(MPI_Query_thread(&value) == MPI_SUCCESS && value == MPI_THREAD_MULTIPLE);
	CHECK(MPI_Is_thread_main(&value) == MPI_SUCCESS && value);
	on_new_thread(is_not_main);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	CHECK(MPI_Query_thread(NULL) == MPI_ERR_ARG);
	MPI_Finalize();
	CHECK(MPI_Initialized(&value) == MPI_SUCCESS && value);
	CHECK(MPI_Finalized(&value) == MPI_SUCCESS && value);
}

static void null_flag(void)
{
	MPI_Initialized(NULL);
}

static long naps;

static void count_naps(int tid)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/status", tid);
	naps += read_number(path, "\nvoluntary_ctxt_switches:", 10);
}

/* A busy machine only makes the naps fewer. Without the slack there are thousands a second. */
static void timer_slack(void)
{
	prctl(PR_SET_TIMERSLACK, 12345UL);
	start();
	CHECK(other_threads(count_naps) > 0);
	naps = -naps;
	for (double until = MPI_Wtime() + 0.5; MPI_Wtime() < until; MPI_Barrier(MPI_COMM_SELF))
		for (double next = MPI_Wtime() + 100e-6; MPI_Wtime() < next;)
			continue;
	other_threads(count_naps);
	CHECK(naps < 100);
	CHECK(prctl(PR_GET_TIMERSLACK) == 12345);
}

static int status_of_child(void (*body)(void))
{
	int status;
	pid_t child = fork();

	if (child == 0)
		body(), _exit(0);
	CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void run_shell(void) { execlp("sh", "sh", "-c", "exit 7", NULL); }
static void call_mpi(void) { MPI_Barrier(MPI_COMM_SELF); }
static void end_thread(void) { pthread_exit(NULL); }

static MPI_Comm reversed;
static MPI_Datatype spaced;
static int world_rank;

static void ask_facts(void)
{
	char name[MPI_MAX_PROCESSOR_NAME], host[sizeof name];
	int n;
	MPI_Aint lb, extent;

	CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &n) == 0 && n == world_rank && MPI_Comm_size(MPI_COMM_SELF, &n) == 0 && n == 1);
	CHECK(MPI_Comm_rank(reversed, &n) == 0 && n == 1 - world_rank && MPI_Comm_size(reversed, &n) == 0 && n == 2);
	CHECK(MPI_Type_size(MPI_DOUBLE_INT, &n) == 0 && n == 12 && MPI_Type_size(spaced, &n) == 0 && n == 4);
	CHECK(MPI_Type_get_extent(spaced, &lb, &extent) == 0 && lb == -8 && extent == 24);
	CHECK(MPI_Get_processor_name(name, &n) == 0 && gethostname(host, sizeof host) == 0 && !strcmp(name, host) && !name[n]);
	_exit(8);
}

static void forks(void)
{
	world_rank = start();
	MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
	for (int i = 0; i < 1000; i++) /* past the first page of facts */
		MPI_Type_create_resized(MPI_INT, -8, 24, &spaced);
	CHECK(status_of_child(ask_facts) == 8);
	CHECK(WEXITSTATUS(system("exit 5")) == 5);
	CHECK(status_of_child(run_shell) == 7);
	CHECK(status_of_child(call_mpi) == MPI_ERR_OTHER);
	warm_up();
	CHECK(status_of_child(end_thread) == 0);
	MPI_Barrier(MPI_COMM_WORLD);
}

static void setenv_before_init(void)
{
	setenv("OMPI_MCA_unexpected_limit", "plenty", 1);
	start();
}

/* This shifts the array that the runtime reads, and after which it expects the kernel's. */
static void unsetenv_before_init(void)
{
	unsetenv("PATH");
	CHECK(chdir("/") == 0);
	start();
	churn(30000);
}

/* With no collector this takes 700 MiB. The limit leaves room for what is made while a busy machine keeps the collector waiting. */
static void go_settings(void)
{
	start();
	churn(240000);
	printf("%s %s\n", getenv("GOGC"), getenv("GOMAXPROCS"));
	CHECK(read_number("/proc/self/status", "VmHWM:", 10) < 96 << 10);
	CHECK(other_threads(NULL) < 12);
}

static pthread_barrier_t all_called;

static void *call_and_stay(void *unused)
{
	churn(1);
	pthread_barrier_wait(&all_called);
	return unused;
}

static void five_callers(void)
{
	pthread_t threads[4];

	start();
	pthread_barrier_init(&all_called, NULL, 4);
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, call_and_stay, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	churn(30000);
}

static void *call_once(void *unused)
{
	churn(1);
	return unused;
}

static void passing_threads(void)
{
	start();
	on_new_thread(call_once);
	unsigned long long before = read_number("/proc/self/status", "VmData:", 10);
	for (int i = 0; i < 500; i++)
		on_new_thread(call_once);
	CHECK(read_number("/proc/self/status", "VmData:", 10) < before + (200 << 10));
	churn(30000);
}

static void open_file_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = 200;
	setrlimit(RLIMIT_NOFILE, &limit);
	start();
	CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == 200);
}

static void floating_point_traps(void)
{
	double in = INFINITY, inout = -INFINITY;

	feenableexcept(FE_ALL_EXCEPT); /* with FE_INEXACT, nearly all of the runtime's arithmetic traps */
	int traps = fegetexcept();
	start();
	churn(30000);
	MPI_Reduce_local(&in, &inout, 1, MPI_DOUBLE, MPI_SUM);
	CHECK(isnan(inout) && fegetexcept() == traps);
	puts("survived");
	fflush(stdout);
	volatile double zero = 0;
	zero = 1 / zero;
}

static void address_space(rlim_t kib)
{
	setrlimit(RLIMIT_AS, &(struct rlimit){kib << 10, kib << 10});
	start();
	churn(30000);
	MPI_Barrier(MPI_COMM_WORLD);
}

static void low_address_space(void) { address_space(400000); }
static void enough_address_space(void) { address_space(2375000); }

static void low_data(void)
{
	setrlimit(RLIMIT_DATA, &(struct rlimit){40000 << 10, 40000 << 10});
	start();
}

static void data_runs_out(void)
{
	setrlimit(RLIMIT_DATA, &(struct rlimit){110000 << 10, 110000 << 10});
	start();
	for (MPI_Datatype type;;)
		MPI_Type_contiguous(3, MPI_INT, &type);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	CASE(no_runtime_before_init);
	CASE(front_answers);
	CASE(null_flag);
	CASE(timer_slack);
	CASE(forks);
	CASE(setenv_before_init);
	CASE(unsetenv_before_init);
	CASE(go_settings);
	CASE(five_callers);
	CASE(passing_threads);
	CASE(open_file_limit);
	CASE(floating_point_traps);
	CASE(low_address_space);
	CASE(enough_address_space);
	CASE(low_data);
	CASE(data_runs_out);
	CHECK(!"a known case");
}
