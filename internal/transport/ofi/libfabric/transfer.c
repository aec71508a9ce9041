//go:build cgo

/* The calls that move data. */
#include "binding.h"

#include <errno.h>
#include <stdlib.h>

int hb_fabric_resolve(struct hb_fabric_endpoint *e, const void *name, uint64_t *address)
{
	int inserted = e->av->ops->insert(e->av, name, 1, address, 0, NULL);

	return inserted == 1 ? 0 : inserted < 0 ? inserted : -EINVAL;
}

int hb_fabric_register(struct hb_fabric_endpoint *e, uintptr_t memory, size_t length, bool exposed, uint64_t key)
{
	uint64_t access = exposed ? LF_REMOTE_WRITE : LF_SEND | LF_RECV | LF_WRITE;
	struct lf_fid_mr *mr;
	int error = e->domain->mr->reg(e->domain, (void *)memory, length, access, 0, key, 0, &mr, NULL);

	if (error)
		return error;
	if (e->mr_mode & LF_MR_ENDPOINT && ((error = mr->fid.ops->bind(mr, e->ep, 0)) || (error = mr->fid.ops->control(mr, LF_ENABLE, NULL)))) {
		mr->fid.ops->close(mr);
		return error;
	}
	e->region = mr;
	return 0;
}

static void *descriptor(uintptr_t region) { return region ? ((struct lf_fid_mr *)region)->mem_desc : NULL; }

/* An error may leave an endpoint disabled. */
static int revive(struct hb_fabric_endpoint *e, ssize_t result)
{
	if (result == -LF_EOPBADSTATE && e->ep->fid.ops->control(e->ep, LF_ENABLE, NULL) == 0)
		return -EAGAIN;
	return result;
}

int hb_fabric_receive(struct hb_fabric_endpoint *e, int op, uintptr_t room, size_t length, uintptr_t region)
{
	return revive(e, e->ep->msg->recv(e->ep, (void *)room, length, descriptor(region), LF_ADDR_UNSPEC, &e->contexts[op]));
}

int hb_fabric_inject(struct hb_fabric_endpoint *e, uint64_t to, uintptr_t data, size_t length)
{
	return revive(e, e->ep->msg->inject(e->ep, (void *)data, length, to));
}

int hb_fabric_send(struct hb_fabric_endpoint *e, int op, uint64_t to, uintptr_t data, size_t length, uintptr_t region, bool confirm)
{
	struct iovec from = {(void *)data, length};
	void *desc = descriptor(region);
	struct lf_msg message = {&from, &desc, 1, to, &e->contexts[op], 0};

	return revive(e, e->ep->msg->sendmsg(e->ep, &message, LF_COMPLETION | (confirm ? LF_DELIVERY_COMPLETE : 0)));
}

int hb_fabric_write(struct hb_fabric_endpoint *e, int op, uint64_t to, uintptr_t data, size_t length, uintptr_t region,
                    uint64_t offset, uint64_t key, uint32_t immediate)
{
	struct iovec from = {(void *)data, length};
	void *desc = descriptor(region);
	struct lf_rma_iov target = {offset, length, key};
	struct lf_msg_rma message = {&from, &desc, 1, to, &target, 1, &e->contexts[op], immediate};

	return revive(e, e->ep->rma->writemsg(e->ep, &message, LF_COMPLETION | (immediate ? LF_REMOTE_CQ_DATA : LF_DELIVERY_COMPLETE)));
}

int hb_fabric_poll(struct hb_fabric_endpoint *e)
{
	ssize_t count = e->cq->ops->read(e->cq, e->entries, HB_FABRIC_BATCH);

	e->error = 0;
	if (count >= 0 || count == -EAGAIN)
		return count > 0 ? count : 0;
	struct lf_cq_err_entry failure = {.err = -count};
	if (count == -LF_EAVAIL && e->cq->ops->readerr(e->cq, &failure, 0) != 1)
		return 0;
	e->entries[0] = (struct lf_cq_data_entry){.op_context = failure.op_context, .flags = failure.flags};
	e->error = failure.err ? abs(failure.err) : EIO;
	return 1;
}

int hb_fabric_arm(struct hb_fabric_endpoint *e)
{
	struct lf_fid *queue = &e->cq->fid;

	return e->wait_fd < 0 ? 0 : e->fabric->ops->trywait(e->fabric, &queue, 1);
}
