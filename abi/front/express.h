/* The express lane: small messages on a host, without entering Go. Each function takes the
 * arguments of the MPI call of its name. It returns true if it has done the whole call, and
 * false if the core is to; it never raises an error.
 *
 * Requests and statuses are in the program's ABI, and all else is in the standard one. */
#ifndef HB_EXPRESS_H
#define HB_EXPRESS_H

#include "front.h"

#pragma GCC visibility push(hidden)

extern struct hb_express_crossings {
	uintptr_t (*open)(void);
	void (*attend)(int32_t peer, bool sent);
	void (*await)(uint32_t slot, uintptr_t later_requests, int32_t count, uintptr_t width, uintptr_t mark);
} hb_express_crossings;

/* The lane is open while the world or a session is, unless the user has turned it off. */
void hb_express_set_open(bool open);

bool hb_express_Send(const void *buf, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm);
bool hb_express_Recv(void *buf, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm, void *status);
bool hb_express_Isend(const void *buf, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, void *request);
bool hb_express_Irecv(void *buf, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm, void *request);
bool hb_express_Wait(void *request, void *status);
bool hb_express_Waitall(int count, void *requests, void *statuses);
bool hb_express_Test(void *request, int *flag, void *status);
bool hb_express_Testany(int count, void *requests, int *index, int *flag, void *status);
bool hb_express_Barrier(MPI_Comm comm);
bool hb_express_Bcast(void *buffer, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm);
bool hb_express_Alltoall(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm);
bool hb_express_Allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);

bool hb_express_Put(const void *buf, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win);
bool hb_express_Get(void *buf, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win);
bool hb_express_Accumulate(const void *origin, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win);
bool hb_express_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Op op, MPI_Win win);
bool hb_express_Compare_and_swap(const void *origin, const void *compare, void *result, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Win win);
bool hb_express_Win_flush(int rank, MPI_Win win);
bool hb_express_Win_flush_all(MPI_Win win);
bool hb_express_Win_sync(MPI_Win win);

#define hb_express_Win_flush_local hb_express_Win_flush
#define hb_express_Win_flush_local_all hb_express_Win_flush_all
#define hb_express_Rsend hb_express_Send
#define hb_express_Irsend hb_express_Isend

bool hb_express_send_half(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                          void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm);

/* If only the send is done, what is left for the core is the same call with nobody to send to. */
#define hb_express_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm, status) \
	(hb_express_send_half(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm) && \
	 (dest = MPI_PROC_NULL, hb_express_Recv(recvbuf, recvcount, recvtype, source, recvtag, comm, status)))

/* Returns the size of a predefined type that has no gaps, if the places for the results are good, and else 0. */
int hb_express_size_of(MPI_Datatype type, const void *out, const void *other_out);

/* These are macros because each form of the call has its own width of result. */
#define hb_express_Type_size(type, size) \
	({ int bytes = hb_express_size_of(type, size, size); bytes && (*size = bytes, true); })
#define hb_express_Type_get_extent(type, lb, extent) \
	({ int bytes = hb_express_size_of(type, lb, extent); bytes && (*lb = 0, *extent = bytes, true); })

#pragma GCC visibility pop

#endif
