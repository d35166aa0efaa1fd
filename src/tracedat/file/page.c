// SPDX-License-Identifier: MIT
#include "tracedat/file/page.h"

#define SMALLEST_PAGE KIB(4)
#define TIME_SIZE 8
/* The page's header, a long record's, and a count of lost events, on a 64-bit kernel. */
#define MOST_OVERHEAD (16 + 8 + 8)
#define EVENTS_WERE_LOST (UINT64_C(1) << 31)
#define COUNT_IS_STORED (UINT64_C(1) << 30)

_Static_assert(USUAL_PAYLOAD == LONGEST_SHORT_RECORD,
	       "the statistics tell the size of records' heads");

size_t page_size_for(size_t largest_payload)
{
	size_t size = SMALLEST_PAGE;

	while (size < ROUND_UP(largest_payload, 4) + MOST_OVERHEAD)
		size *= 2;
	return size;
}

/*
 * A page is closed for a loss, for a pause of 2^59 ns, or because the next record does not fit.
 * In that case it wastes less than that record's size: at most the largest, and also at most that
 * of a short one, plus each long one once.
 */
uint64_t page_count_bound(const struct page_layout *layout, const struct cpu_stats *stats)
{
	uint64_t span = stats->last_time - stats->first_time;
	uint64_t extends = MIN(span >> DELTA_BITS, stats->events);
	uint64_t bytes = stats->bytes + 4 * (stats->events + stats->long_events) + 16 * extends;
	uint64_t room = layout->size - TIME_SIZE - layout->long_size;
	uint64_t largest = stats->largest_payload + 8;
	uint64_t full = (bytes + stats->long_bytes + 8 * stats->long_events) /
			(room - (LONGEST_SHORT_RECORD + 4));

	if (!stats->events)
		return 0;
	if (largest < room)
		full = MIN(full, bytes / (room - largest));
	/* A loss closes one page early, and its count may push a record off the next. */
	return full + 1 + 2 * stats->losses + (span >> (DELTA_BITS + 32));
}

static size_t record_size_for(size_t payload_size)
{
	return ROUND_UP(payload_size, 4) + (payload_size > LONGEST_SHORT_RECORD ? 8 : 4);
}

void page_counter_add(struct page_counter *counter, unsigned int long_size, uint64_t time,
		      size_t payload_size)
{
	static const int32_t sizes[PAGE_SIZE_COUNT] = { KIB(4),  KIB(8),   KIB(16),  KIB(32),
							KIB(64), KIB(128), KIB(256), KIB(512) };
	uint64_t high = (time - counter->time) >> DELTA_BITS;
	int32_t size = (int32_t)record_size_for(payload_size);
	int32_t as_first = size + TIME_SIZE + (int32_t)long_size * (1 + counter->has_loss);
	int32_t as_next =
		counter->has_loss || high > UINT32_MAX ? INT32_MAX / 2 : size + (high ? 8 : 0);

	/* With no branch in it, the compiler does several sizes at once. */
	for (size_t i = 0; i < PAGE_SIZE_COUNT; i++) {
		int32_t in_last = counter->room[i] - as_next, in_new = sizes[i] - as_first;

		counter->pages[i] += in_last < 0;
		counter->room[i] = in_last < 0 ? in_new : in_last;
	}
	counter->time = time;
	counter->has_loss = false;
}

uint64_t page_counter_get(const struct page_counter *counter, size_t page_size)
{
	return counter->pages[__builtin_ctzll(page_size / SMALLEST_PAGE)];
}

void page_open(struct page *page, const struct page_layout *layout, uint8_t *memory, uint64_t time,
	       uint64_t lost)
{
	size_t header_size = TIME_SIZE + layout->long_size;

	store_number(memory, time + (uint64_t)layout->time_shift, TIME_SIZE, layout->big_endian);
	*page = (struct page){
		.start = memory,
		.at = memory + header_size,
		.room = layout->size - header_size - (lost ? layout->long_size : 0),
		.time = time,
		.lost = lost,
	};
}

uint8_t *page_reserve(struct page *page, uint64_t time, size_t payload_size, bool big_endian)
{
	size_t padded = ROUND_UP(payload_size, 4);
	uint64_t delta = time - page->time, high = delta >> DELTA_BITS;
	uint32_t low = (uint32_t)delta & ((1U << DELTA_BITS) - 1);
	size_t size = record_size_for(payload_size) + (high ? 8 : 0);
	uint8_t *at = page->at;

	if (size > page->room || high > UINT32_MAX)
		return NULL;
	page->at += size;
	page->room -= size;
	page->time = time;
	if (high) {
		store32(put_record_head(at, TYPE_TIME_EXTEND, low, big_endian), (uint32_t)high,
			big_endian);
		at += 8;
		low = 0;
	}
	if (padded > LONGEST_SHORT_RECORD) {
		store32(put_record_head(at, TYPE_LONG, low, big_endian), (uint32_t)padded + 4,
			big_endian);
		at += 8;
	} else {
		at = put_record_head(at, (uint32_t)padded / 4, low, big_endian);
	}
	memset(at + padded - 4, 0, 4);
	return at;
}

void page_close(struct page *page, const struct page_layout *layout)
{
	uint64_t commit;

	if (!page->start)
		return;
	commit = (uint64_t)(page->at - page->start) - TIME_SIZE - layout->long_size;
	memset(page->at, 0, (size_t)(page->start + layout->size - page->at));
	if (page->lost) {
		commit |= EVENTS_WERE_LOST | COUNT_IS_STORED;
		/* Viewers keep the count in an int. */
		store_number(page->at, MIN(page->lost, INT32_MAX), layout->long_size,
			     layout->big_endian);
	}
	store_number(page->start + TIME_SIZE, commit, layout->long_size, layout->big_endian);
	*page = (struct page){ 0 };
}
