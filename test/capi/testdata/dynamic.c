/* Spawn, ports and names, and communicators that span jobs. The children are this program. */
#include "check.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static char *self;

static int class_of(int code)
{
	int class;

	MPI_Error_class(code, &class);
	return class;
}

static int attribute(int key)
{
	int *value, found;

	MPI_Comm_get_attr(WORLD, key, &value, &found);
	CHECK(found);
	return *value;
}

static MPI_Info info_of(const char *key, const char *value)
{
	MPI_Info info;

	MPI_Info_create(&info);
	MPI_Info_set(info, key, value);
	return info;
}

static MPI_Comm spawn(MPI_Comm comm, char *role, int count)
{
	MPI_Comm children;

	MPI_Comm_spawn(self, (char *[]){role, NULL}, count, MPI_INFO_NULL, 0, comm, &children, MPI_ERRCODES_IGNORE);
	return children;
}

/* Every pair trades a short and a long message, and all reduce often enough to want shared memory. */
static void exercise(MPI_Comm comm)
{
	enum { LONG = 70000 };
	static int out[2 * LONG], in[LONG];
	int me, n, inter, sum;
	MPI_Datatype strided;
	MPI_Comm copy;

	MPI_Comm_test_inter(comm, &inter);
	if (inter)
		MPI_Intercomm_merge(comm, 0, &copy);
	else
		MPI_Comm_dup(comm, &copy);
	MPI_Comm_rank(copy, &me);
	MPI_Comm_size(copy, &n);
	MPI_Type_vector(LONG, 1, 2, MPI_INT, &strided);
	MPI_Type_commit(&strided);
	for (int i = 0; i < 2 * LONG; i++)
		out[i] = me + i;
	for (int step = 1; step < n; step++) {
		int to = (me + step) % n, from = (me + n - step) % n;

		MPI_Sendrecv(out, 1, MPI_INT, to, 0, in, 1, MPI_INT, from, 0, copy, MPI_STATUS_IGNORE);
		CHECK(in[0] == from);
		/* With one tag for all steps, the wildcard could take a later step's message, and deadlock. */
		MPI_Sendrecv(out, LONG, MPI_INT, to, 2 + step, in, LONG, MPI_INT, MPI_ANY_SOURCE, 2 + step, copy, MPI_STATUS_IGNORE);
		CHECK(in[0] == from && in[LONG - 1] == from + LONG - 1);
		MPI_Sendrecv(out, 1, strided, to, 2, in, LONG, MPI_INT, from, 2, copy, MPI_STATUS_IGNORE);
		CHECK(in[0] == from && in[LONG - 1] == from + 2 * LONG - 2);
	}
	for (int round = 0; round < 12; round++) {
		MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, copy);
		CHECK(sum == n * (n - 1) / 2);
	}
	if (inter) {
		MPI_Comm_remote_size(comm, &n);
		MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm);
		CHECK(sum == n);
	}
	MPI_Type_free(&strided);
	MPI_Comm_free(&copy);
}

/* Constructors work from groups whose members each job numbers in its own way. */
static void construct(MPI_Comm merged)
{
	int me, n, result, count;
	MPI_Group all, ends, own;
	MPI_Comm comm;

	MPI_Comm_rank(merged, &me);
	MPI_Comm_size(merged, &n);
	MPI_Comm_group(merged, &all);
	MPI_Group_incl(all, 2, (int[]){n - 1, 0}, &ends);
	MPI_Comm_create(merged, ends, &comm);
	CHECK((comm != MPI_COMM_NULL) == (me == 0 || me == n - 1));
	if (comm != MPI_COMM_NULL) {
		exercise(comm);
		MPI_Comm_free(&comm);
		MPI_Group mine, theirs;
		MPI_Group_incl(all, 1, &me, &mine);
		MPI_Group_incl(all, 1, (int[]){n - 1 - me}, &theirs);
		MPI_Intercomm_create_from_groups(mine, 0, theirs, 0, "ends", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
		exercise(comm);
		MPI_Comm_free(&comm);
	}
	MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	MPI_Comm_compare(comm, merged, &result);
	CHECK(result == MPI_CONGRUENT);
	MPI_Comm_free(&comm);

	MPI_Comm_split_type(merged, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
	MPI_Comm_group(comm, &all);
	MPI_Comm_group(WORLD, &own);
	MPI_Group_difference(all, own, &ends);
	MPI_Group_size(ends, &count);
	CHECK(count == 0);
	MPI_Comm_free(&comm);
}

static void plain(MPI_Comm inter, int high)
{
	MPI_Comm merged;

	exercise(inter);
	MPI_Intercomm_merge(inter, high, &merged);
	construct(merged);
	MPI_Comm_free(&merged);
}

/* Two jobs that meet again find the same processes. */
static void meet_again(MPI_Comm first, int accepts)
{
	char port[MPI_MAX_PORT_NAME] = "";
	int result;
	MPI_Comm second;

	if (accepts && rank == 0)
		MPI_Open_port(MPI_INFO_NULL, port);
	MPI_Bcast(port, sizeof port, MPI_CHAR, !accepts ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL, first);
	if (accepts)
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &second);
	else
		MPI_Comm_connect(port, MPI_INFO_NULL, size - 1, WORLD, &second);
	if (accepts && rank == 0)
		MPI_Close_port(port);
	MPI_Comm_compare(first, second, &result);
	CHECK(result == MPI_CONGRUENT);
	exercise(second);
	MPI_Comm_disconnect(&second);
}

/* The parents and one job of children, merged, meet another that those children have never heard of. */
static void meet_third(MPI_Comm local, MPI_Comm bridge)
{
	MPI_Comm inter;

	MPI_Intercomm_create(local, 0, bridge, 0, 7, &inter);
	plain(inter, local == WORLD);
	MPI_Comm_disconnect(&inter);
}

static void child(MPI_Comm parent, char **argv)
{
	char text[PATH_MAX];
	int length;
	MPI_Comm other;

	MPI_Comm_get_parent(&other);
	MPI_Comm_remote_size(parent, &length);
	CHECK(attribute(MPI_UNIVERSE_SIZE) >= size + length);
	MPI_Comm_get_name(parent, text, &length);
	CHECK(other == parent && !strcmp(text, "MPI_COMM_PARENT"));
	if (!strcmp(argv[1], "plain")) {
		plain(parent, 1);
		meet_again(parent, 0);
	} else if (!strcmp(argv[1], "second")) {
		MPI_Intercomm_merge(parent, 1, &other);
		meet_third(other, MPI_COMM_NULL);
		MPI_Comm_free(&other);
	} else if (!strcmp(argv[1], "third")) {
		meet_third(WORLD, parent);
	} else if (!strcmp(argv[1], "nested")) {
		other = spawn(WORLD, "looks", 1);
		MPI_Comm_disconnect(&other);
	} else if (!strcmp(argv[1], "looks")) {
		MPI_Info own = info_of("scope", "job");
		MPI_Lookup_name("a service", own, text);
		CHECK(!strcmp(text, "some port"));
	} else if (!strcmp(argv[1], "first of two")) {
		CHECK(rank == 0 && attribute(MPI_APPNUM) == 0 && !strcmp(getcwd(text, sizeof text), "/"));
		CHECK(!strcmp(argv[2], ":") && !strcmp(argv[3], "") && !strcmp(argv[4], "\xff $x") && !argv[5]);
	} else if (!strcmp(argv[1], "second of two")) {
		CHECK(rank > 0 && size == 3 && attribute(MPI_APPNUM) == 1 && !strcmp(getenv("COLOUR"), "sea green"));
	} else if (!strcmp(argv[1], "leaves")) {
		MPI_Send(&(int){42}, 1, MPI_INT, 0, 0, parent);
		return;
	}
	MPI_Comm_disconnect(&parent);
	MPI_Comm_get_parent(&other);
	CHECK(parent == MPI_COMM_NULL && other == MPI_COMM_NULL);
}

static void several_commands(void)
{
	int codes[6] = {-1, -1, -1, -1, -1, -1}, count;
	char *directory = strdup(self), *name = strrchr(directory, '/');
	MPI_Info infos[] = {info_of("wdir", "/"), info_of("env", "SHAPE=round\nCOLOUR=sea green")};
	MPI_Comm children;

	*name++ = '\0';
	MPI_Info_set(infos[1], "path", directory);
	MPI_Info_set(infos[1], "soft", "2,7:9");
	if (rank == size - 1)
		MPI_Comm_spawn_multiple(2, (char *[]){self, name},
		                        (char **[]){(char *[]){"first of two", ":", "", "\xff $x", NULL}, (char *[]){"second of two", NULL}},
		                        (int[]){1, 4}, infos, size - 1, WORLD, &children, codes);
	else
		MPI_Comm_spawn_multiple(-1, NULL, NULL, NULL, NULL, size - 1, WORLD, &children, codes);
	MPI_Comm_remote_size(children, &count);
	CHECK(count == 3 && codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS && codes[5] == -1);
	CHECK(class_of(codes[3]) == MPI_ERR_SPAWN && class_of(codes[4]) == MPI_ERR_SPAWN);
	MPI_Comm_disconnect(&children);
}

static void names(void)
{
	char port[MPI_MAX_PORT_NAME];
	MPI_Info own = info_of("scope", "job");

	if (rank == 0) {
		MPI_Publish_name("a service", own, "some port");
		CHECK(class_of(MPI_Publish_name("a service", own, "another")) == MPI_ERR_SERVICE);
		CHECK(class_of(MPI_Unpublish_name("a service", own, "another")) == MPI_ERR_SERVICE);
	}
	MPI_Comm children = spawn(WORLD, "nested", 1);
	MPI_Comm_disconnect(&children);
	if (rank == 0) {
		MPI_Unpublish_name("a service", own, "some port");
		CHECK(class_of(MPI_Lookup_name("a service", own, port)) == MPI_ERR_NAME);
	}
}

static void failures(void)
{
	char port[MPI_MAX_PORT_NAME], wrong[MPI_MAX_PORT_NAME];
	int codes[2], value;
	MPI_Info hurry = info_of("timeout", "0.01");
	MPI_Comm comm;

	CHECK(class_of(MPI_Comm_spawn("no such program", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &comm, codes)) == MPI_ERR_SPAWN);
	CHECK(comm == MPI_COMM_NULL && class_of(codes[0]) == MPI_ERR_SPAWN && class_of(codes[1]) == MPI_ERR_SPAWN);
	CHECK(class_of(MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &comm, codes)) == MPI_ERR_SPAWN);
	CHECK(class_of(MPI_Comm_spawn(NULL, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &comm, codes)) == MPI_ERR_ARG);

	MPI_Open_port(info_of("scope", "host"), port);
	strcpy(wrong, port);
	wrong[12] ^= 1;
	CHECK(class_of(MPI_Comm_connect("nonsense", MPI_INFO_NULL, 0, WORLD, &comm)) == MPI_ERR_PORT);
	CHECK(class_of(MPI_Comm_connect(wrong, MPI_INFO_NULL, 0, WORLD, &comm)) == MPI_ERR_PORT);
	CHECK(class_of(MPI_Comm_connect(port, hurry, 0, WORLD, &comm)) == MPI_ERR_PORT);
	CHECK(class_of(MPI_Comm_accept(port, hurry, 0, WORLD, &comm)) == MPI_ERR_PORT);
	MPI_Close_port(port);
	CHECK(class_of(MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &comm)) == MPI_ERR_PORT);
	CHECK(class_of(MPI_Close_port(port)) == MPI_ERR_PORT);
	CHECK(class_of(MPI_Comm_join(-1, &comm)) == MPI_ERR_ARG);

	/* What a job has sent outlives it. What it never sent is an error, and no endless wait. */
	comm = spawn(WORLD, "leaves", 1);
	CHECK(MPI_Recv(&value, 1, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
	CHECK(MPI_Send(&value, 1, MPI_INT, 0, 1, comm) != MPI_SUCCESS);
	if (rank == 0)
		CHECK(MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS && value == 42);
	CHECK(MPI_Comm_disconnect(&comm) == MPI_SUCCESS);
}

static void within_the_job(void)
{
	char port[MPI_MAX_PORT_NAME];
	MPI_Comm half, inter;

	if (rank == 0)
		MPI_Open_port(info_of("scope", "host"), port);
	MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
	MPI_Comm_split(WORLD, rank == 1, 0, &half);
	(rank == 1 ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, half, &inter);
	exercise(inter);
	MPI_Comm_disconnect(&inter);
	MPI_Comm_free(&half);
}

static void join(void)
{
	struct sockaddr_un at = {AF_UNIX};
	int fd = socket(AF_UNIX, SOCK_STREAM, 0), pid = getpid();
	char after;
	MPI_Comm comm;

	MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
	sprintf(at.sun_path + 1, "test of MPI_Comm_join %d", pid);
	if (rank == 0)
		CHECK(!bind(fd, (void *)&at, sizeof at) && !listen(fd, 1));
	MPI_Barrier(WORLD);
	if (size == 1 || rank > 1)
		return;
	CHECK(rank == 0 ? (fd = accept(fd, NULL, NULL)) >= 0 : !connect(fd, (void *)&at, sizeof at));
	MPI_Comm_join(fd, &comm);
	CHECK(write(fd, "x", 1) == 1 && read(fd, &after, 1) == 1 && after == 'x');
	exercise(comm);
	MPI_Comm_disconnect(&comm);
}

int main(int argc, char **argv)
{
	MPI_Comm parent, children, others, merged;

	self = argv[0];
	start();
	MPI_Comm_get_parent(&parent);
	CHECK(attribute(MPI_UNIVERSE_SIZE) >= size && (parent == MPI_COMM_NULL) == (argc == 1));
	if (parent != MPI_COMM_NULL) {
		child(parent, argv);
		return MPI_Finalize();
	}
	children = spawn(WORLD, "plain", 2);
	plain(children, 0);
	meet_again(children, 1);
	MPI_Comm_disconnect(&children);

	children = spawn(WORLD, "second", 1);
	others = spawn(WORLD, "third", 2);
	MPI_Intercomm_merge(children, 0, &merged);
	meet_third(merged, others);
	MPI_Comm_free(&merged);
	MPI_Comm_disconnect(&children);
	MPI_Comm_disconnect(&others);

	several_commands();
	within_the_job();
	join();
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	names();
	failures();
	return MPI_Finalize();
}
