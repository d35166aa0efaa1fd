// SPDX-License-Identifier: MIT
/* A stable sort of any number of small items in bounded memory: sorted runs, then one merge. */
#ifndef BASE_SORTER_H
#define BASE_SORTER_H

#include "base/memory.h"
#include "base/sort_run.h"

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
	struct spool runs;
	ARRAY(uint64_t) run_ends;
	struct spool sorted;
	ARRAY(struct sort_mark) marks;
};

MUST_CHECK int sorter_add(struct context *ctx, struct sorter *sorter, struct sort_key key,
			  struct span bytes);
/* The same for an item of `size` bytes, which the caller stores at the result before any other
 * call. */
uint8_t *sorter_add_room(struct context *ctx, struct sorter *sorter, struct sort_key key,
			 size_t size);
/* Ends the adding, and allows sorter_seek(). */
MUST_CHECK int sorter_finish(struct context *ctx, struct sorter *sorter);
/* Puts `reader` on the first item that does not sort before `key`; it reads on from there. */
MUST_CHECK int sorter_seek(struct context *ctx, const struct sorter *sorter, struct sort_key key,
			   struct run_reader *reader, size_t step);
void sorter_free(struct sorter *sorter);

#endif
