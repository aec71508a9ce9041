/* The medley's point-to-point step. A receive names its sender, or else a tag that only one sender
 * uses in this step, so the oracle knows which message it gets. */
#include "medley.h"

struct message {
	int from, to, tag, length;
	uint64_t key;
	struct buffer out, in;
	MPI_Status *status; /* of the receive */
	MPI_Status blocking_status;
};

struct exchange {
	MPI_Comm comm;
	bool simple; /* only short, plain messages, by the commonest calls */
	int requested;
	MPI_Request requests[MOST_REQUESTS];
	MPI_Status statuses[MOST_REQUESTS];
};

static void complete_by_any(int count, MPI_Request *requests, MPI_Status *statuses, bool polled)
{
	for (;;) {
		int index, found = 1;
		MPI_Status status;

		if (polled)
			MPI_Testany(count, requests, &index, &found, &status);
		else
			MPI_Waitany(count, requests, &index, &status);
		if (found && index == MPI_UNDEFINED)
			return;
		if (found)
			statuses[index] = status;
	}
}

static void complete_by_some(int count, MPI_Request *requests, MPI_Status *statuses, bool polled)
{
	int done, indices[MOST_REQUESTS];
	MPI_Status some[MOST_REQUESTS];

	do {
		(polled ? MPI_Testsome : MPI_Waitsome)(count, requests, &done, indices, some);
		for (int i = 0; done != MPI_UNDEFINED && i < done; i++)
			statuses[indices[i]] = some[i];
	} while (done != MPI_UNDEFINED);
}

void complete(int count, MPI_Request *requests, MPI_Status *statuses)
{
	switch (mine(8)) {
	case 0:
		MPI_Waitall(count, requests, statuses);
		break;
	case 1:
		for (int done = 0; !done;)
			MPI_Testall(count, requests, &done, statuses);
		break;
	case 2:
		for (int i = count - 1; i >= 0; i--)
			MPI_Wait(&requests[i], &statuses[i]);
		break;
	case 3:
		for (int i = 0; i < count; i++)
			for (int done = 0; !done;)
				MPI_Test(&requests[i], &done, &statuses[i]);
		break;
	case 4:
	case 5:
		complete_by_any(count, requests, statuses, mine(2));
		break;
	default:
		complete_by_some(count, requests, statuses, mine(2));
	}
}

static void start_send(struct exchange *x, struct message *m)
{
	MPI_Request *request = &x->requests[x->requested++];

	m->out = new_buffer(m->length, 1, x->simple);
	fill(&m->out, 0, m->key);
	dawdle();
	switch (x->simple ? 0 : mine(7)) {
	case 1:
		MPI_Issend(TYPED(&m->out), m->to, m->tag, x->comm, request);
		break;
	case 2:
		MPI_Ibsend(TYPED(&m->out), m->to, m->tag, x->comm, request);
		break;
	case 3:
		(mine(2) ? MPI_Send_init : MPI_Ssend_init)(TYPED(&m->out), m->to, m->tag, x->comm, request);
		MPI_Start(request);
		break;
	default:
		MPI_Isend(TYPED(&m->out), m->to, m->tag, x->comm, request);
	}
	if (mine(2)) /* a type may be freed while it is in use */
		free_type(&m->out);
}

static MPI_Request *receive_request(struct exchange *x, struct message *m)
{
	m->status = &x->statuses[x->requested];
	return &x->requests[x->requested++];
}

/* It may block only once this rank has started its sends. */
static void start_receive(struct exchange *x, struct message *m, bool may_block)
{
	enum { RECV, PROBE, MPROBE, IMPROBE, RECV_INIT, IRECV } call = IRECV;
	int wildcard = x->simple ? 2 + mine(9) : mine(5);
	int from = wildcard == 0 ? MPI_ANY_SOURCE : m->from;
	int tag = wildcard == 1 || wildcard == 2 ? MPI_ANY_TAG : m->tag;
	MPI_Message matched;
	MPI_Request *request;

	if (may_block && mine(2))
		call = x->simple ? RECV : mine(RECV_INIT);
	else if (!x->simple && !mine(4))
		call = RECV_INIT;
	m->in = new_buffer(m->length + (mine(4) ? 0 : mine(9)), 1, x->simple);
	m->status = &m->blocking_status;
	dawdle();
	switch (call) {
	case PROBE:
		MPI_Probe(from, tag, x->comm, m->status);
		CHECK(m->status->MPI_SOURCE == m->from && m->status->MPI_TAG == m->tag);
		/* fall through */
	case RECV:
		MPI_Recv(TYPED(&m->in), from, tag, x->comm, m->status);
		break;
	case MPROBE:
		MPI_Mprobe(from, tag, x->comm, &matched, m->status);
		MPI_Mrecv(TYPED(&m->in), &matched, m->status);
		break;
	case IMPROBE:
		for (int found = 0; !found;)
			MPI_Improbe(from, tag, x->comm, &found, &matched, m->status);
		MPI_Imrecv(TYPED(&m->in), &matched, receive_request(x, m));
		break;
	case RECV_INIT:
		request = receive_request(x, m);
		MPI_Recv_init(TYPED(&m->in), from, tag, x->comm, request);
		MPI_Start(request);
		break;
	case IRECV:
		MPI_Irecv(TYPED(&m->in), from, tag, x->comm, receive_request(x, m));
	}
}

static void check_received(struct message *m)
{
	int elements;

	MPI_Get_elements(m->status, m->in.type, &elements);
	CHECK(m->status->MPI_SOURCE == m->from && m->status->MPI_TAG == m->tag && elements == m->length);
	for (int i = 0; i < m->length; i++)
		check_element(&m->in, i, value(m->key, i));
	check_rest(&m->in);
}

static void check_cancels(MPI_Request *request)
{
	MPI_Status status;
	int cancelled;

	MPI_Cancel(request);
	MPI_Wait(request, &status);
	MPI_Test_cancelled(&status, &cancelled);
	CHECK(cancelled);
}

void exchange_messages(MPI_Comm comm)
{
	int rank = rank_in(comm), size = size_of(comm), unused;
	int first = agreed(size), ranks = 2 + agreed(size); /* those that take part */
	struct exchange x = {.comm = comm, .simple = !agreed(3)};
	struct message messages[MOST_MESSAGES] = {0}, *end = messages + 1 + agreed(MOST_MESSAGES), *m;
	MPI_Request unmatched = MPI_REQUEST_NULL;
	bool receives_first = mine(2);

	for (m = messages; m < end; m++) {
		m->from = (first + agreed(ranks)) % size;
		m->to = (first + agreed(ranks)) % size;
		m->tag = 1 + (now.step * size + m->from) * 3 + agreed(3);
		m->length = x.simple ? agreed(12) : agreed_length(1 << 18);
		m->key = agreed(1 << 30);
	}
	if (!x.simple && !mine(4)) /* no message has the tag 0 */
		MPI_Irecv(&unused, 1, MPI_INT, mine(2) ? MPI_ANY_SOURCE : mine(size), 0, comm, &unmatched);
	for (m = messages; m < end; m++)
		if (m->to == rank && receives_first)
			start_receive(&x, m, false);
	for (m = messages; m < end; m++)
		if (m->from == rank)
			start_send(&x, m);
	for (m = messages; m < end; m++)
		if (m->to == rank && !receives_first)
			start_receive(&x, m, true);

	complete(x.requested, x.requests, x.statuses);
	if (unmatched != MPI_REQUEST_NULL)
		check_cancels(&unmatched);
	for (int i = 0; i < x.requested; i++)
		if (x.requests[i] != MPI_REQUEST_NULL) /* persistent */
			MPI_Request_free(&x.requests[i]);
	for (m = messages; m < end; m++) {
		if (m->to == rank)
			check_received(m);
		free_buffer(&m->in);
		free_buffer(&m->out);
	}
}
