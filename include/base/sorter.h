// SPDX-License-Identifier: MIT
/* A stable sort of any number of small items in bounded memory: sorted batches, then one merge. */
#ifndef BASE_SORTER_H
#define BASE_SORTER_H

#include "base/memory.h"
#include "base/spool.h"

/* Items sort by group, then key, then tie; equal ones stay in the order they were added. */
struct sort_key {
	uint64_t key;
	uint32_t group;
	uint32_t tie;
};

static inline int sort_key_compare(const struct sort_key *a, const struct sort_key *b)
{
	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->tie, b->tie);
}

/* A zeroed reader is at its end. */
struct sort_reader {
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

MUST_CHECK int sort_reader_advance(struct context *ctx, struct sort_reader *reader);
void sort_reader_free(struct sort_reader *reader);

struct sort_entry {
	struct sort_key key;
	uint32_t offset; /* in `unsorted` */
};

/* Where an item lies in the result. One is kept every few kilobytes, to seek by. */
struct sort_mark {
	struct sort_key key;
	uint64_t offset;
};

/* Zero it and set `budget`. */
struct sorter {
	size_t budget; /* bytes of memory, roughly */
	struct buffer unsorted;
	ARRAY(struct sort_entry) entries;
	struct spool batches;
	ARRAY(uint64_t) batch_ends;
	struct spool sorted;
	ARRAY(struct sort_mark) marks;
};

MUST_CHECK int sorter_add(struct context *ctx, struct sorter *sorter, struct sort_key key,
			  struct span bytes);
/* The same, but returns room for `size` bytes, which the caller fills before any other call. */
uint8_t *sorter_add_room(struct context *ctx, struct sorter *sorter, struct sort_key key,
			 size_t size);
/* Ends the adding, and allows sorter_seek(). */
MUST_CHECK int sorter_finish(struct context *ctx, struct sorter *sorter);
/* Puts `reader` on the first item that does not sort before `key`; it reads on from there. */
MUST_CHECK int sorter_seek(struct context *ctx, const struct sorter *sorter, struct sort_key key,
			   struct sort_reader *reader, size_t step);
/* Ends the adding, gives each item to `take` in order, and leaves the sorter empty. */
MUST_CHECK int sorter_drain(struct context *ctx, struct sorter *sorter,
			    int (*take)(void *user, struct sort_key key, struct span bytes),
			    void *user);
void sorter_free(struct sorter *sorter);

#endif
