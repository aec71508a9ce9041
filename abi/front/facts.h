/* What the core has published in plain memory: crossing.Facts. A forked child can read it too. */
#ifndef HB_FACTS_H
#define HB_FACTS_H

#include "front.h"

#pragma GCC visibility push(hidden)

enum { HB_PREDEFINED_LIMIT = 0x400, HB_FACT_BITS = 20, HB_PAGE_FACTS = 256, HB_PUBLICATIONS = 16, HB_QUIET_WORDS = 24 };

/* Some of an object's attributes. internal/attr/published.go has the rules. */
struct hb_published {
	struct hb_publication {
		_Atomic uint64_t stamp;
		void *_Atomic value;
	} places[HB_PUBLICATIONS];
};

/* The fields have the names of the parameters that they answer. */
struct hb_fact {
	uintptr_t handle;
	int64_t size;
	union {
		int64_t rank, lb;
	};
	int64_t extent;
	bool flag; /* it is an intercommunicator */
	const struct hb_published *_Atomic const *attributes;
};

/* transport.Quiet, on which threads may race. */
struct hb_quiet {
	volatile uint64_t version;
	volatile int64_t left, count;
	volatile bool open;
	volatile struct {
		const _Atomic uint64_t *word;
		uint64_t value;
	} words[HB_QUIET_WORDS];
};

typedef const struct hb_fact *_Atomic hb_fact_table[(HB_PREDEFINED_LIMIT + (1 << HB_FACT_BITS)) / HB_PAGE_FACTS];

/* This is null unless the world or a session is open. */
extern struct hb_facts {
	hb_fact_table comm, datatype;
	void *tag_bound;
	struct hb_quiet *quiet; /* null while calls are recorded */
} *_Atomic hb_facts;

HB_INLINE const struct hb_fact *hb_find_fact(const hb_fact_table table, uintptr_t handle)
{
	uintptr_t index = handle < HB_PREDEFINED_LIMIT ? handle : HB_PREDEFINED_LIMIT + handle % (1 << HB_FACT_BITS);
	const struct hb_fact *page = table[index / HB_PAGE_FACTS];

	return page && page[index % HB_PAGE_FACTS].handle == handle ? &page[index % HB_PAGE_FACTS] : NULL;
}

/* Returns the fact about a handle of that kind, or null if the core must be asked. */
#define hb_fact(all, kind, handle) (hb_unlikely(!all) ? NULL : hb_find_fact(all->kind, (uintptr_t)(handle)))

/* Whether a field can be stored in the result of its name. */
#define hb_fits(fact, result) (result && (__typeof__(*result))fact->result == fact->result)

/* Stores a communicator's attribute, unless the core must be asked. Fortran always asks, since it sees some values otherwise. */
HB_INLINE bool hb_find_attribute(const struct hb_facts *all, const struct hb_fact *fact, int keyval, void **result)
{
	if (hb_unlikely(hb_fortran_call.function || keyval == MPI_KEYVAL_INVALID))
		return false;
	if (hb_unlikely(keyval == MPI_TAG_UB))
		return *result = all->tag_bound, true;
	const struct hb_published *published = *fact->attributes;
	if (hb_unlikely(!published))
		return false;
	const struct hb_publication *place = &published->places[(unsigned)keyval % HB_PUBLICATIONS];
	uint64_t stamp = place->stamp;
	void *value = place->value;
	if (hb_unlikely((uint32_t)stamp != (uint32_t)keyval || place->stamp != stamp))
		return false;
	return *result = value, true;
}

#pragma GCC visibility pop

#endif
