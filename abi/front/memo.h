/* A thread remembers the polls that have found nothing. The same question gets the same answer, with no
 * crossing, for as long as the engine stays quiet. The front needs no knowledge of what is asked for that. */
#ifndef HB_MEMO_H
#define HB_MEMO_H

#include "facts.h"

#pragma GCC visibility push(hidden)

enum { HB_MEMO_WORDS = 16, HB_MEMO_USES = 1024 };

/* A question is some arguments, cut to 32 bits, which is all that a handle has. */
struct hb_memo {
	uint64_t version; /* of the quiet, before the question was asked */
	uint16_t uses;    /* that are left, so that no race between threads keeps one from ever asking again */
	uint16_t function;
	int length;
	uint32_t words[HB_MEMO_WORDS];
};

/* A loop may take turns among these. */
extern __thread struct hb_memos {
	struct hb_memo probe, request, array;
} hb_memos __attribute__((tls_model("initial-exec")));

HB_INLINE struct hb_quiet *hb_quiet(void)
{
	const struct hb_facts *facts = hb_facts;

	return facts ? facts->quiet : NULL;
}

HB_INLINE uint64_t hb_quiet_version(void)
{
	const struct hb_quiet *q = hb_quiet();

	return q ? q->version : 0;
}

/* Whether a memo still holds, as far as that needs no look at shared memory. */
HB_INLINE bool hb_memo_holds(const struct hb_memo *memo, const struct hb_quiet *q)
{
	return q && q->open && q->version == memo->version && q->left > 0 && memo->uses != 0;
}

/* With the above, this is transport.Quiet.Spare. */
HB_INLINE bool hb_spare_poll(struct hb_memo *memo, struct hb_quiet *q)
{
	for (int64_t i = 0, count = q->count; i < count; i++)
		if (!q->words[i].word || *q->words[i].word != q->words[i].value)
			return false;
	q->left--;
	memo->uses--;
	return true;
}

#define HB_WORD(argument) ((uint32_t)(uintptr_t)(argument))

#define hb_asked_again(memo, number, question, count) ({ \
	struct hb_quiet *quiet = hb_quiet(); \
	uint32_t differs = !hb_memo_holds(&hb_memos.memo, quiet) || hb_memos.memo.function != (number) || hb_memos.memo.length != (count); \
	if (!differs) \
		for (int i = 0; i < (count); i++) \
			differs |= hb_memos.memo.words[i] ^ HB_WORD((question)[i]); \
	!differs && hb_spare_poll(&hb_memos.memo, quiet); \
})

#define hb_remember(memo, number, question, count, before) do { \
	if ((count) > HB_MEMO_WORDS) \
		break; \
	hb_memos.memo.version = (before), hb_memos.memo.uses = HB_MEMO_USES, hb_memos.memo.function = (number), hb_memos.memo.length = (count); \
	for (int i = 0; i < (count); i++) \
		hb_memos.memo.words[i] = HB_WORD((question)[i]); \
} while (0)

#pragma GCC visibility pop

#endif
