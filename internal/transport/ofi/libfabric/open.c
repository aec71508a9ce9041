//go:build cgo

/* Loads libfabric and opens endpoints, and undoes what providers do to the process meanwhile. */
#define _GNU_SOURCE
#include "binding.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static struct {
	int (*getinfo)(uint32_t version, const char *node, const char *service, uint64_t flags, const struct lf_info *, struct lf_info **);
	struct lf_info *(*dupinfo)(const struct lf_info *);
	void (*freeinfo)(struct lf_info *);
	int (*fabric)(struct lf_fabric_attr *, struct lf_fid_fabric **, void *context);
	const char *(*strerror)(int);
} fi;

/* Providers read these as they start. A user's own value stays. */
static const struct {
	const char *name, *value;
	bool for_sockets; /* alone: it would slow hardware down */
} settings[] = {
	/* The usual monitor patches the C library, and misses memory that Go gives back to the kernel. */
	{"FI_MR_CACHE_MONITOR", "userfaultfd"},
	/* RxM would fill 80 MiB of buffers, though over sockets a packet of any length can pass them by. */
	{"FI_OFI_RXM_BUFFER_SIZE", "512", true},
	{"FI_OFI_RXM_EAGER_LIMIT", "66560", true},
	{"FI_OFI_RXM_MSG_RX_SIZE", "128", true},
	/* PSM's libraries would install handlers, bind the process, and put them back at exit. */
	{"IPATH_NO_BACKTRACE", "1"},
	{"HFI_NO_BACKTRACE", "1"},
	{"IPATH_NO_CPUAFFINITY", "1"},
	{"HFI_NO_CPUAFFINITY", "1"},
};

enum { SETTINGS = sizeof settings / sizeof *settings };

static bool on_sockets;

struct process {
	struct sigaction actions[NSIG];
	sigset_t mask;
	fenv_t floating_point;
	bool set[SETTINGS];
};

/* Threads that start before restore inherit neither the program's signals nor its floating-point traps. */
static void shield(struct process *p)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &p->mask);
	feholdexcept(&p->floating_point);
	for (int signo = 1; signo < NSIG; signo++)
		if (sigaction(signo, NULL, &p->actions[signo]) != 0)
			p->actions[signo].sa_handler = SIG_ERR;
	for (int i = 0; i < SETTINGS; i++)
		p->set[i] = (on_sockets || !settings[i].for_sockets) &&
		            !getenv(settings[i].name) && setenv(settings[i].name, settings[i].value, 0) == 0;
}

static void restore(const struct process *p)
{
	struct sigaction now;

	for (int i = 0; i < SETTINGS; i++)
		if (p->set[i])
			unsetenv(settings[i].name);
	for (int signo = 1; signo < NSIG; signo++)
		if (sigaction(signo, NULL, &now) == 0 && now.sa_handler != p->actions[signo].sa_handler)
			sigaction(signo, &p->actions[signo], NULL);
	fesetenv(&p->floating_point);
	pthread_sigmask(SIG_SETMASK, &p->mask, NULL);
}

const char *hb_fabric_load(bool sockets)
{
	struct process before;

	on_sockets = sockets;
	shield(&before);
	void *library = dlopen("libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
	restore(&before);

#define FIND(name) (fi.name = dlsym(library, "fi_" #name))
	if (library && FIND(getinfo) && FIND(dupinfo) && FIND(freeinfo) && FIND(fabric) && FIND(strerror))
		return NULL;
	return dlerror();
}

const char *hb_fabric_describe(int error) { return fi.strerror(error); }

/* We ask for no order, and offer every mode of registration but raw keys and immediate of remapped pages. */
int hb_fabric_find(const char *provider, bool rma, bool remote, size_t queue, struct lf_info **found)
{
	struct process before;

	shield(&before);
	struct lf_info *hints = fi.dupinfo(NULL);
	if (!hints)
		abort();
	hints->caps = LF_MSG | (rma ? LF_RMA | LF_SEND | LF_RECV | LF_WRITE | LF_REMOTE_WRITE : 0) | (remote ? LF_REMOTE_COMM : 0);
	hints->mode = LF_CONTEXT | LF_CONTEXT2;
	hints->tx_attr->size = hints->rx_attr->size = queue;
	hints->ep_attr->type = LF_EP_RDM;
	hints->domain_attr->threading = LF_THREAD_DOMAIN;
	hints->domain_attr->data_progress = LF_PROGRESS_MANUAL;
	hints->domain_attr->resource_mgmt = LF_RM_ENABLED;
	hints->domain_attr->mr_mode = LF_MR_LOCAL | LF_MR_VIRT_ADDR | LF_MR_ALLOCATED | LF_MR_PROV_KEY | LF_MR_ENDPOINT;
	hints->fabric_attr->prov_name = *provider ? strdup(provider) : NULL;
	int error = fi.getinfo(LF_API_VERSION, NULL, NULL, 0, hints, found);
	fi.freeinfo(hints);
	restore(&before);
	return error;
}

void hb_fabric_forget(struct lf_info *found) { fi.freeinfo(found); }

/* A provider that has no descriptor to wait on may say so at either step. */
static int open_queue(struct hb_fabric_endpoint *e, size_t size, bool waitable)
{
	struct lf_cq_attr attributes = {.size = size, .format = LF_CQ_FORMAT_DATA, .wait_obj = LF_WAIT_FD};

	if (waitable && e->domain->ops->cq_open(e->domain, &attributes, &e->cq, NULL) == 0) {
		if (e->cq->fid.ops->control(e->cq, LF_GETWAIT, &e->wait_fd) == 0)
			return 0;
		e->cq->fid.ops->close(e->cq);
	}
	e->cq = NULL, e->wait_fd = -1, attributes.wait_obj = LF_WAIT_NONE;
	return e->domain->ops->cq_open(e->domain, &attributes, &e->cq, NULL);
}

static int open_endpoint(struct hb_fabric_endpoint *e, struct lf_info *info, size_t operations, bool waitable)
{
	/* Peers' writes take entries too. */
	size_t entries = 16 * operations;
	struct lf_av_attr addresses = {.type = info->domain_attr->av_type};
	int error;

	e->mr_mode = info->domain_attr->mr_mode;
	e->name_length = sizeof e->name;
	if ((error = fi.fabric(info->fabric_attr, &e->fabric, NULL)) ||
	    (error = e->fabric->ops->domain(e->fabric, info, &e->domain, NULL)) ||
	    (error = e->domain->ops->av_open(e->domain, &addresses, &e->av, NULL)) ||
	    (error = open_queue(e, entries, waitable)) ||
	    (error = e->domain->ops->endpoint(e->domain, info, &e->ep, NULL)) ||
	    (error = e->ep->fid.ops->bind(e->ep, e->av, 0)) ||
	    (error = e->ep->fid.ops->bind(e->ep, e->cq, LF_SEND | LF_RECV)) ||
	    (error = e->ep->fid.ops->control(e->ep, LF_ENABLE, NULL)))
		return error;
	return e->ep->cm->getname(e->ep, e->name, &e->name_length);
}

int hb_fabric_open(struct hb_fabric_endpoint *e, struct lf_info *info, size_t operations, bool waitable)
{
	struct process before;

	shield(&before);
	int error = open_endpoint(e, info, operations, waitable);
	restore(&before);
	return error;
}

int hb_fabric_release(uintptr_t object)
{
	struct lf_fid *fid = (struct lf_fid *)object;

	return fid ? fid->ops->close(fid) : 0;
}
