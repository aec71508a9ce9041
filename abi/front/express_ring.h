/* One message onto a ring, and one off it: the C twin of internal/lane/ring.go, and of sendOnRing
 * and take in internal/p2p/shortcut.go. The caller holds the engine's lock. */
#ifndef HB_EXPRESS_RING_H
#define HB_EXPRESS_RING_H

#include "express_lane.h"

INLINE uint32_t stamp(uint64_t position) { return (uint32_t)(position / HB_LINE) | HB_STAMP_BIT; }
INLINE uint64_t payload_at(uint64_t length) { return length >= HB_LONG_PAYLOAD ? HB_LINE : HB_SHORT_PAYLOAD_AT; }
INLINE uint64_t span(uint64_t length) { return (payload_at(length) + length + HB_LINE - 1) & -(uint64_t)HB_LINE; }

/* The C twin of internal/memcopy, which gives the reasons. */
INLINE void copy_to_ring(const struct hb_express *x, char *to, const char *from, size_t length)
{
	if (length < HB_LONG_PAYLOAD || !x->by_string) {
		copy(to, from, length);
		return;
	}
	size_t lines = length & -(size_t)HB_LINE;
	copy(to + lines, from + lines, length - lines);
	copy_by_string(to, from, lines);
}

INLINE bool put(const struct hb_express *x, const struct hb_route *route, int tag, const void *buf, uint64_t length)
{
	struct hb_peer *peer = route->peer;
	struct hb_writer *out = &peer->out;
	uint64_t end = out->written + span(length), spent = peer->credit.spent + length + HB_MESSAGE_CHARGE;

	if (length > peer->eager_limit || peer->backlog || spent > peer->credit.limit)
		return false;
	if (end > out->room && end > (out->room = ACQUIRE(out->head->released) + out->mask + 1 - HB_LINE))
		return false;

	char *record = out->base + (out->written & out->mask);
	uint64_t *after = (uint64_t *)(out->base + (end & out->mask));
	if (*after >> 32 == stamp(end))
		*after = 0;
	copy_to_ring(x, record + payload_at(length), buf, length);
	*(struct hb_header *)(record + HB_HEADER_AT) =
		(struct hb_header){.kind = HB_FRAME_MESSAGE, .word = route->context, .source = route->own, .tag = tag};
	RELEASE(*(uint64_t *)record, (uint64_t)stamp(out->written) << 32 | length);
	out->written = end;
	peer->credit.spent = spent;
	if (length >= HB_LONG_PAYLOAD) {
		if (!x->claims)
			return true;
		if (end + span(length) <= out->room)
			out->claim = (struct hb_claim){.start = (char *)after, .taken = 2 * HB_LINE, .size = span(length)};
	}
	prefetch_for_write(&out->base[(end + HB_PREFETCH_AHEAD) & out->mask]);
	return true;
}

INLINE uint64_t mark_of(const struct hb_reader *in) { return ACQUIRE(*(uint64_t *)(in->base + (in->read & in->mask))); }
INLINE bool is_ready(const struct hb_reader *in, uint64_t mark) { return mark >> 32 == stamp(in->read); }

INLINE bool is_owed(const struct hb_peer *peer)
{
	return peer->in.read >= peer->in.release_at || peer->credit.freed >= peer->credit.renew_at;
}

INLINE void idle(struct hb_claim *claim)
{
	if (claim->taken >= claim->size) {
		relax();
		return;
	}
	for (int line = 0; line < HB_CLAIM_STEP / HB_LINE; line++, claim->taken += HB_LINE)
		prefetch_for_write(&claim->start[claim->taken]);
}

INLINE const struct hb_header *header_of(const struct hb_reader *in)
{
	return (const struct hb_header *)(in->base + (in->read & in->mask) + HB_HEADER_AT);
}

/* Completes r from the head of its ring, looking at an empty one no more than *spins times. */
INLINE bool take(const struct hb_route *route, struct hb_receive *r, uint32_t *spins)
{
	struct hb_peer *peer = route->peer;
	struct hb_reader *in = &peer->in;

	if (!ACQUIRE(in->head->watched)) /* the peer rings a bell, which the core must answer */
		return false;
	for (;;) {
		uint64_t mark;
		for (; !is_ready(in, mark = mark_of(in)); --*spins) {
			if (!*spins)
				return false;
			idle(&peer->out.claim);
		}
		const char *record = in->base + (in->read & in->mask);
		const struct hb_header *header = header_of(in);
		uint32_t length = (uint32_t)mark;

		if (header->kind == HB_FRAME_CREDIT && in->read + span(0) < in->release_at) {
			if (header->word > peer->credit.limit)
				peer->credit.limit = header->word;
			in->read += span(0);
			continue;
		}
		if (header->kind != HB_FRAME_MESSAGE || header->word != route->context || header->source != route->rank ||
		    (header->tag != r->tag && r->tag != HB_ANY_TAG) || length > r->size)
			return false;
		copy((void *)r->buffer, record + payload_at(length), length);
		r->size = length;
		r->source = header->source;
		r->tag = header->tag;
		in->read += span(length);
		peer->credit.freed += length + HB_MESSAGE_CHARGE;
		return true;
	}
}

#endif
