/* What the core has published in plain memory: crossing.Facts. A forked child can read it too. */
#ifndef HB_FACTS_H
#define HB_FACTS_H

#include "front.h"

#pragma GCC visibility push(hidden)

enum { HB_PREDEFINED_LIMIT = 0x400, HB_FACT_BITS = 20, HB_PAGE_FACTS = 256 };

/* The fields have the names of the parameters that they answer. */
struct hb_fact {
	uintptr_t handle;
	int64_t size;
	union {
		int64_t rank, lb;
	};
	int64_t extent;
};

typedef const struct hb_fact *_Atomic hb_fact_table[(HB_PREDEFINED_LIMIT + (1 << HB_FACT_BITS)) / HB_PAGE_FACTS];

/* This is null unless the world or a session is open. */
extern struct hb_facts {
	hb_fact_table comm, datatype;
} *_Atomic hb_facts;

HB_INLINE const struct hb_fact *hb_find_fact(hb_fact_table table, uintptr_t handle)
{
	uintptr_t index = handle < HB_PREDEFINED_LIMIT ? handle : HB_PREDEFINED_LIMIT + handle % (1 << HB_FACT_BITS);
	const struct hb_fact *page = table[index / HB_PAGE_FACTS];

	return page && page[index % HB_PAGE_FACTS].handle == handle ? &page[index % HB_PAGE_FACTS] : NULL;
}

/* Returns the fact about a handle of that kind, or null if the core must be asked. */
#define hb_fact(kind, handle) ({ struct hb_facts *all = hb_facts; all ? hb_find_fact(all->kind, (uintptr_t)(handle)) : NULL; })

/* Whether a field can be stored in the result of its name. */
#define hb_fits(fact, result) (result && (__typeof__(*result))fact->result == fact->result)

#pragma GCC visibility pop

#endif
