/* The tool interface, on two ranks. Its errors are only returned, so every call is checked. */
#include "check.h"

#define OK(call) CHECK((call) == MPI_SUCCESS)

typedef unsigned long long value_t;

static MPI_T_cvar_handle control(const char *name)
{
	MPI_T_cvar_handle handle;
	int index, count;

	OK(MPI_T_cvar_get_index(name, &index));
	OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
	return handle;
}

static void controls_before_init(void)
{
	MPI_T_cvar_handle limit = control("unexpected_limit"), btl = control("btl");
	MPI_T_enum names;
	MPI_Datatype type;
	value_t bytes;
	char text[1024];
	int index, count, length = 0, scope, bind, value;

	OK(MPI_T_cvar_write(limit, &(value_t){3 << 20}));
	CHECK(MPI_T_cvar_write(limit, &(value_t){-1}) == MPI_T_ERR_INVALID);
	OK(MPI_T_cvar_read(limit, &bytes));
	CHECK(bytes == 3 << 20);
	OK(MPI_T_cvar_write(btl, "self,sm"));
	OK(MPI_T_cvar_read(btl, text));
	CHECK(!strcmp(text, "self,sm"));
	CHECK(MPI_T_cvar_write(control("plm_rsh_agent"), "rsh") == MPI_T_ERR_CVAR_SET_NEVER);
	MPI_T_cvar_handle freed = limit;
	OK(MPI_T_cvar_handle_free(&limit));
	CHECK(limit == MPI_T_CVAR_HANDLE_NULL && MPI_T_cvar_read(freed, &bytes) == MPI_T_ERR_INVALID_HANDLE);

	OK(MPI_T_cvar_get_num(&count));
	CHECK(MPI_T_cvar_get_info(count, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL) == MPI_T_ERR_INVALID_INDEX);
	CHECK(MPI_T_cvar_get_index("nothing", &index) == MPI_T_ERR_INVALID_NAME);
	OK(MPI_T_cvar_get_index("express_lane", &index)); /* its name in 0.2.0 */
	OK(MPI_T_cvar_get_info(index, NULL, &length, NULL, &type, &names, NULL, NULL, &bind, &scope));
	CHECK(length == sizeof "fiber" && type == MPI_INT && bind == MPI_T_BIND_NO_OBJECT && scope == MPI_T_SCOPE_LOCAL);
	length = 3;
	OK(MPI_T_enum_get_info(names, &count, text, &length));
	CHECK(count == 2 && length == 3 && !strcmp(text, "sw"));
	OK(MPI_T_enum_get_item(names, 1, &value, text, &length));
	CHECK(value == 1 && !strcmp(text, "on"));
}

static void categories(void)
{
	int count, index, cvars, pvars, inner, events, total[3] = {0}, indices[64], length = 32, stamp;
	char name[32];

	OK(MPI_T_category_get_num(&count));
	for (int i = 0; i < count; i++) {
		OK(MPI_T_category_get_info(i, NULL, NULL, NULL, NULL, &cvars, &pvars, &inner));
		OK(MPI_T_category_get_num_events(i, &events));
		total[0] += cvars, total[1] += pvars, total[2] += events;
	}
	OK(MPI_T_cvar_get_num(&cvars));
	OK(MPI_T_pvar_get_num(&pvars));
	OK(MPI_T_event_get_num(&events));
	CHECK_INTS(total, cvars, pvars, events);

	OK(MPI_T_category_get_index("performance", &index));
	OK(MPI_T_category_get_categories(index, 64, indices));
	OK(MPI_T_category_get_pvars(indices[0], 64, indices));
	OK(MPI_T_pvar_get_info(indices[0], name, &length, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
	CHECK(!strcmp(name, "unexpected_messages"));
	indices[2] = -1;
	OK(MPI_T_category_get_cvars(0, 2, indices));
	CHECK_INTS(indices, 0, 1, -1);
	OK(MPI_T_category_get_index("communicators", &index));
	OK(MPI_T_category_get_events(index, 1, indices + 1));
	CHECK(indices[1] == 0);
	OK(MPI_T_category_changed(&stamp));
	OK(MPI_T_category_changed(&index));
	CHECK(index == stamp);
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle variable(const char *name, int class)
{
	MPI_T_pvar_handle handle;
	int index, count;

	OK(MPI_T_pvar_get_index(name, class, &index));
	OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
	return handle;
}

static value_t value_of(MPI_T_pvar_handle handle)
{
	value_t value;

	OK(MPI_T_pvar_read(session, handle, &value));
	return value;
}

static void exchange_long(void)
{
	static char out[1 << 20], in[1 << 20];

	MPI_Sendrecv(out, sizeof out, MPI_CHAR, 1 - rank, 0, in, sizeof in, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void performance(MPI_T_pvar_handle sent)
{
	MPI_T_pvar_handle waiting = variable("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
	MPI_T_pvar_handle posted = variable("posted_receives", MPI_T_PVAR_CLASS_LEVEL);
	MPI_Request request;
	value_t value;
	int word = 0;

	CHECK(value_of(variable("budget_bytes", MPI_T_PVAR_CLASS_SIZE)) == 3 << 20);
	CHECK(MPI_T_cvar_write(control("unexpected_limit"), &(value_t){1}) == MPI_T_ERR_CVAR_SET_NOT_NOW);
	CHECK(MPI_T_pvar_stop(session, waiting) == MPI_T_ERR_PVAR_NO_STARTSTOP);
	CHECK(MPI_T_pvar_reset(session, waiting) == MPI_T_ERR_PVAR_NO_WRITE);
	CHECK(MPI_T_pvar_read(MPI_T_PVAR_SESSION_NULL, waiting, &value) == MPI_T_ERR_INVALID_SESSION);
	if (rank == 0) {
		MPI_Irecv(&word, 1, MPI_INT, 1, 1, WORLD, &request);
		CHECK(value_of(posted) == 1 && value_of(waiting) == 0);
		MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		CHECK(value_of(posted) == 0 && value_of(waiting) == 1);
		MPI_Recv(NULL, 0, MPI_INT, 1, 2, WORLD, MPI_STATUS_IGNORE);
		MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
	} else {
		MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Send(NULL, 0, MPI_INT, 0, 2, WORLD);
		MPI_Send(&word, 1, MPI_INT, 0, 1, WORLD);
		MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
	}
	OK(MPI_T_pvar_handle_free(session, &posted));

	exchange_long();
	OK(MPI_T_pvar_readreset(session, sent, &value));
	CHECK(value == 1 << 20 && value_of(sent) == 0);
	OK(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES));
	exchange_long();
	CHECK(value_of(sent) == 0);
	OK(MPI_T_pvar_write(session, sent, &(value_t){5}));
	OK(MPI_T_pvar_start(session, sent));
	exchange_long();
}

static int heard, ended;

static void hear(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *since)
{
	MPI_Count at, now;
	int both[2], members, source;

	(void)registration;
	OK(MPI_T_event_copy(event, both));
	OK(MPI_T_event_read(event, 1, &members));
	OK(MPI_T_event_get_source(event, &source));
	OK(MPI_T_event_get_timestamp(event, &at));
	OK(MPI_T_source_get_timestamp(source, &now));
	CHECK_INTS(both, rank, size);
	CHECK(members == size && *(MPI_Count *)since <= at && at <= now && safety == MPI_T_CB_REQUIRE_NONE);
	heard++;
}

static MPI_Count lost;

static void lose(MPI_Count count, MPI_T_event_registration registration, int source, MPI_T_cb_safety safety, void *data)
{
	(void)registration, (void)source, (void)safety, (void)data;
	lost += count;
}

static void end(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *count)
{
	(void)registration, (void)safety;
	++*(int *)count;
}

static void dup_and_free(void)
{
	MPI_Comm comm;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_free(&comm);
}

static void events(void)
{
	MPI_T_event_registration registration;
	MPI_T_source_order order;
	MPI_Datatype types[4];
	MPI_Aint places[4];
	MPI_Count rate, since;
	MPI_Session threaded;
	MPI_Info info;
	int index, count = 4;

	OK(MPI_T_event_get_index("communicator_created", &index));
	OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, places, &count, NULL, NULL, NULL, NULL, NULL));
	CHECK(count == 2 && types[1] == MPI_INT && places[1] == sizeof(int));
	OK(MPI_T_source_get_num(&count));
	OK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, &order, &rate, NULL, &info));
	CHECK(count == 1 && order == MPI_T_SOURCE_UNORDERED && rate == 1000000000);
	OK(MPI_T_source_get_timestamp(0, &since));

	OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
	OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, &since, hear));
	OK(MPI_T_event_set_dropped_handler(registration, lose));
	OK(MPI_T_event_handle_set_info(registration, info));
	OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_NONE, info));
	OK(MPI_Info_free(&info));
	OK(MPI_T_event_handle_get_info(registration, &info));
	OK(MPI_Info_free(&info));
	OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_NONE, &info));
	OK(MPI_Info_free(&info));
	dup_and_free();
	CHECK(heard == 1);

	/* While threads may call at once, that callback is not safe enough. */
	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &threaded);
	dup_and_free();
	MPI_Session_finalize(&threaded);
	dup_and_free();
	CHECK(heard == 2 && lost == 1);
	OK(MPI_T_event_handle_free(registration, &ended, end));
	dup_and_free();
	CHECK(heard == 2 && ended == 1);
}

int main(void)
{
	int provided, count;

	CHECK(MPI_T_cvar_get_num(&count) == MPI_T_ERR_NOT_INITIALIZED);
	OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
	CHECK(provided == MPI_THREAD_MULTIPLE);
	controls_before_init();
	categories();
	OK(MPI_T_pvar_session_create(&session));
	MPI_T_pvar_handle sent = variable("sm_offered_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
	OK(MPI_T_pvar_start(session, sent));
	start();
	performance(sent);
	events();
	MPI_Finalize();
	CHECK(value_of(sent) == 5 + (1 << 20));
	OK(MPI_T_pvar_reset(session, sent));
	CHECK(value_of(sent) == 0);
	OK(MPI_T_pvar_session_free(&session));
	OK(MPI_T_finalize());
	CHECK(MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
	return 0;
}
