// SPDX-License-Identifier: MIT
/* The form in which the sorter spools its items, and a reader for a stretch of them. */
#ifndef BASE_SORT_RUN_H
#define BASE_SORT_RUN_H

#include "base/spool.h"

/* Items sort by group, then key, then tie; equal ones stay in the order they were added. */
struct sort_key {
	uint64_t key;
	uint32_t group;
	uint32_t tie;
};

/* An item is its key, a 32-bit size and its bytes, in the host's order and unaligned. */
#define SORT_ITEM_HEAD (sizeof(struct sort_key) + sizeof(uint32_t))

static inline int sort_key_compare(const struct sort_key *a, const struct sort_key *b)
{
	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->tie, b->tie);
}

static inline size_t sort_item_size(const uint8_t *item)
{
	return SORT_ITEM_HEAD + load32(item + sizeof(struct sort_key), HOST_BIG_ENDIAN);
}

/* A zeroed reader is at its end. */
struct run_reader {
	bool has_item;
	struct sort_key key;
	struct span bytes; /* valid until the reader moves */

	const struct spool *spool;
	uint64_t next; /* the first byte that is not in the window */
	uint64_t end;
	size_t step;
	struct buffer window;
	size_t consumed;
};

/* Goes to the item at `start`, and will read `step` bytes at a time. Reuses the reader's memory. */
MUST_CHECK int run_reader_open(struct context *ctx, struct run_reader *reader,
			       const struct spool *spool, uint64_t start, uint64_t end,
			       size_t step);
MUST_CHECK int run_reader_advance(struct context *ctx, struct run_reader *reader);
void run_reader_free(struct run_reader *reader);

#endif
