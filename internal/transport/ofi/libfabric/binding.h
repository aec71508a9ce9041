/* Calls into libfabric, which Go can't make through tables of pointers. A negative result is its error. */
#ifndef HB_FABRIC_BINDING_H
#define HB_FABRIC_BINDING_H

#include "abi.h"

#include <stdbool.h>

enum { HB_FABRIC_BATCH = 16, HB_FABRIC_NAME = 256 };

/* What a provider may keep of an operation: struct fi_context2. */
struct hb_fabric_context {
	void *internal[8];
};

struct hb_fabric_endpoint {
	struct lf_fid_fabric *fabric;
	struct lf_fid_domain *domain;
	struct lf_fid_av *av;
	struct lf_fid_cq *cq;
	struct lf_fid_ep *ep;
	int mr_mode, wait_fd;
	size_t name_length;
	char name[HB_FABRIC_NAME];

	struct lf_fid_mr *region; /* what hb_fabric_register made */

	/* What hb_fabric_poll found. If error is not 0, it is the first entry's. */
	int error;
	struct lf_cq_data_entry entries[HB_FABRIC_BATCH];

	struct hb_fabric_context contexts[];
};

#pragma GCC visibility push(hidden)

/* Returns NULL, or what the dynamic linker had against it. With sockets, no hardware is to be used. */
const char *hb_fabric_load(bool sockets);
const char *hb_fabric_describe(int error);

int hb_fabric_find(const char *provider, bool rma, bool remote, size_t queue, struct lf_info **found);
void hb_fabric_forget(struct lf_info *found);

int hb_fabric_open(struct hb_fabric_endpoint *, struct lf_info *, size_t operations, bool waitable);
int hb_fabric_release(uintptr_t object);

int hb_fabric_resolve(struct hb_fabric_endpoint *, const void *name, uint64_t *address);
int hb_fabric_register(struct hb_fabric_endpoint *, uintptr_t memory, size_t length, bool exposed, uint64_t key);
int hb_fabric_receive(struct hb_fabric_endpoint *, int op, uintptr_t room, size_t length, uintptr_t region);
int hb_fabric_inject(struct hb_fabric_endpoint *, uint64_t to, uintptr_t data, size_t length);
int hb_fabric_send(struct hb_fabric_endpoint *, int op, uint64_t to, uintptr_t data, size_t length, uintptr_t region, bool confirm);
int hb_fabric_write(struct hb_fabric_endpoint *, int op, uint64_t to, uintptr_t data, size_t length, uintptr_t region,
                    uint64_t offset, uint64_t key, uint32_t immediate);
int hb_fabric_poll(struct hb_fabric_endpoint *);
int hb_fabric_arm(struct hb_fabric_endpoint *);

#pragma GCC visibility pop

#endif
