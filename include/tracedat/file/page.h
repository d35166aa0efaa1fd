// SPDX-License-Identifier: MIT
/*
 * ftrace's ring-buffer page: a 64-bit time, a kernel long that counts the bytes in use, and
 * records. A record starts with 32 bits that hold a 5-bit type and 27 bits of time since the last.
 */
#ifndef TRACEDAT_FILE_PAGE_H
#define TRACEDAT_FILE_PAGE_H

#include "trace/trace.h"

#define DELTA_BITS 27
#define TYPE_BITS 5
#define TYPE_LONG 0U /* a word with the length follows; types 1 to 28 are the length in words */
#define TYPE_TIME_EXTEND 30U /* a word with the higher bits of the time follows */
#define LONGEST_SHORT_RECORD ((size_t)28 * 4)
#define PAGE_SIZE_COUNT 8

struct page_layout {
	size_t size;
	unsigned int long_size;
	bool big_endian;
	int64_t time_shift; /* only a page's own time needs it, as its records' are differences */
};

/* Zeroed, it is closed and takes no event. */
struct page {
	uint8_t *start;
	uint8_t *at;
	size_t room;
	uint64_t time; /* of the last record */
	uint64_t lost;
};

/* Counts the pages that a CPU's events would fill, for each size from the smallest. */
struct page_counter {
	int32_t room[PAGE_SIZE_COUNT]; /* in the last page */
	uint32_t pages[PAGE_SIZE_COUNT];
	uint64_t time;
	bool has_loss; /* before the next event */
};

void page_counter_add(struct page_counter *counter, unsigned int long_size, uint64_t time,
		      size_t payload_size);
/* Pages of that size must hold each of the events. */
uint64_t page_counter_get(const struct page_counter *counter, size_t page_size);

/* The smallest page size that holds any payload up to that size. */
size_t page_size_for(size_t largest_payload);
/* A bound on the pages that a CPU's events take, if their loss at the end takes one more. */
uint64_t page_count_bound(const struct page_layout *layout, const struct cpu_stats *stats);

/* Loss can be marked only on a page's first event, which will come at `time`. */
void page_open(struct page *page, const struct page_layout *layout, uint8_t *memory, uint64_t time,
	       uint64_t lost);
void page_close(struct page *page, const struct page_layout *layout);

static inline uint8_t *put_record_head(uint8_t *at, uint32_t type, uint32_t delta, bool big_endian)
{
	store32(at, big_endian ? type << DELTA_BITS | delta : delta << TYPE_BITS | type,
		big_endian);
	return at + 4;
}

/* Adds a record, and returns where its payload goes. NULL if it needs another page. */
uint8_t *page_reserve(struct page *page, uint64_t time, size_t payload_size, bool big_endian);

/* The short way for a short payload soon after the last. False says only that it is not one. */
static HOT_INLINE bool page_add_short(struct page *page, uint64_t time, struct span payload,
				      bool big_endian)
{
	uint64_t delta = time - page->time;
	size_t size = payload.size;
	uint8_t *at = page->at;

	if (!FAST_PATHS || size > LONGEST_SHORT_RECORD || size % 4 || size + 4 > page->room ||
	    delta >> DELTA_BITS)
		return false;
	page->at += size + 4;
	page->room -= size + 4;
	page->time = time;
	/* With many CPUs, a page has left the cache by the time its next event comes. */
	__builtin_prefetch(at + size + 96, 1);
	at = put_record_head(at, (uint32_t)size / 4, (uint32_t)delta, big_endian);
	memcpy(at, payload.data, size);
	return true;
}

#endif
