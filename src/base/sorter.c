// SPDX-License-Identifier: MIT
#include "base/sorter.h"

#include <stdlib.h>

#define MARK_SPACING KIB(16)
#define RADIX_BITS 11U
#define RADIX_MASK ((1U << RADIX_BITS) - 1)
#define PREFETCH_DISTANCE 16

enum key_part {
	PART_TIE,
	PART_KEY,
	PART_GROUP,
	PART_COUNT
};

static inline uint64_t key_part(const struct sort_entry *entry, enum key_part part)
{
	if (part == PART_KEY)
		return entry->key.key;
	return part == PART_TIE ? entry->key.tie : entry->key.group;
}

static void radix_pass(const struct sort_entry *from, struct sort_entry *to, size_t count,
		       enum key_part part, unsigned int shift)
{
	uint32_t places[RADIX_MASK + 1] = { 0 };
	uint32_t place = 0;

	for (size_t i = 0; i < count; i++)
		places[key_part(&from[i], part) >> shift & RADIX_MASK]++;
	for (size_t digit = 0; digit <= RADIX_MASK; digit++) {
		uint32_t with_digit = places[digit];

		places[digit] = place;
		place += with_digit;
	}
	for (size_t i = 0; i < count; i++)
		to[places[key_part(&from[i], part) >> shift & RADIX_MASK]++] = from[i];
}

/* Returns whichever array holds the result. Digits that all entries share cost nothing. */
static struct sort_entry *radix_sort(struct sort_entry *entries, struct sort_entry *spare,
				     size_t count)
{
	for (enum key_part part = 0; part < PART_COUNT; part++) {
		uint64_t varying = 0;

		for (size_t i = 1; i < count; i++)
			varying |= key_part(&entries[i], part) ^ key_part(&entries[0], part);
		for (unsigned int shift = 0; shift < 64; shift += RADIX_BITS) {
			struct sort_entry *result = spare;

			if (!(varying >> shift & RADIX_MASK))
				continue;
			radix_pass(entries, result, count, part, shift);
			spare = entries;
			entries = result;
		}
	}
	return entries;
}

static int put_result(struct context *ctx, struct sorter *sorter, const uint8_t *item)
{
	struct sort_mark mark = { .offset = spool_size(&sorter->sorted) };
	size_t marks = sorter->marks.count;

	if (!marks || mark.offset - sorter->marks.items[marks - 1].offset >= MARK_SPACING) {
		memcpy(&mark.key, item, sizeof(mark.key));
		if (array_push(ctx, &sorter->marks, mark) < 0 ||
		    checkpoint(ctx, marks ? MARK_SPACING : 0) < 0)
			return -1;
	}
	return spool_append(ctx, &sorter->sorted, item, sort_item_size(item));
}

static int put_in_run(struct context *ctx, struct sorter *sorter, const uint8_t *item)
{
	return spool_append(ctx, &sorter->runs, item, sort_item_size(item));
}

/* Sorts the items in memory and hands them to `put`. */
static int drain(struct context *ctx, struct sorter *sorter,
		 int (*put)(struct context *, struct sorter *, const uint8_t *))
{
	size_t count = sorter->entries.count;
	struct sort_entry *spare = allocate_raw(ctx, count * sizeof(*spare));
	const uint8_t *items = sorter->unsorted.data;
	const struct sort_entry *sorted;
	int status = 0;

	if (!spare)
		return -1;
	sorted = radix_sort(sorter->entries.items, spare, count);
	for (size_t i = 0; status == 0 && i < count; i++) {
		const uint8_t *later = items + sorted[MIN(i + PREFETCH_DISTANCE, count - 1)].offset;

		__builtin_prefetch(later);
		__builtin_prefetch(later + 64);
		status = put(ctx, sorter, items + sorted[i].offset);
	}
	free(spare);
	sorter->entries.count = 0;
	sorter->unsorted.size = 0;
	return status;
}

static int end_run(struct context *ctx, struct sorter *sorter)
{
	if (drain(ctx, sorter, put_in_run) < 0)
		return -1;
	return array_push(ctx, &sorter->run_ends, spool_size(&sorter->runs));
}

uint8_t *sorter_add_room(struct context *ctx, struct sorter *sorter, struct sort_key key,
			 size_t size)
{
	struct sort_entry entry = { .key = key };
	uint8_t *item;

	if (sorter->entries.count &&
	    sorter->unsorted.size + 2 * sorter->entries.count * sizeof(entry) >= sorter->budget &&
	    end_run(ctx, sorter) < 0)
		return NULL;
	entry.offset = (uint32_t)sorter->unsorted.size;
	item = buffer_reserve(&sorter->unsorted, SORT_ITEM_HEAD + size);
	if (!item) {
		(void)fail_no_memory(ctx);
		return NULL;
	}
	memcpy(item, &key, sizeof(key));
	store32(item + sizeof(key), (uint32_t)size, HOST_BIG_ENDIAN);
	sorter->unsorted.size += SORT_ITEM_HEAD + size;
	return array_push(ctx, &sorter->entries, entry) < 0 ? NULL : item + SORT_ITEM_HEAD;
}

int sorter_add(struct context *ctx, struct sorter *sorter, struct sort_key key, struct span bytes)
{
	uint8_t *room = sorter_add_room(ctx, sorter, key, bytes.size);

	if (!room)
		return -1;
	memcpy(room, bytes.data, bytes.size);
	return 0;
}

/* Readers lie in the order of their runs, so their addresses keep the merge stable. */
static inline bool comes_first(const struct run_reader *a, const struct run_reader *b)
{
	int order = sort_key_compare(&a->key, &b->key);

	return order ? order < 0 : a < b;
}

static void sift_down(struct run_reader **heap, size_t count, size_t at)
{
	struct run_reader *sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
		if (comes_first(sinking, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

static int merge_with(struct context *ctx, struct sorter *sorter, struct run_reader *readers,
		      struct run_reader **heap)
{
	const uint64_t *ends = sorter->run_ends.items;
	size_t count = sorter->run_ends.count;
	size_t step = MAX(MIN(sorter->budget / count, KIB(64)), KIB(4));

	for (size_t i = 0; i < count; i++) {
		heap[i] = &readers[i];
		if (run_reader_open(ctx, heap[i], &sorter->runs, i ? ends[i - 1] : 0, ends[i],
				    step) < 0)
			return -1;
	}
	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);
	while (count) {
		if (put_result(ctx, sorter, heap[0]->bytes.data - SORT_ITEM_HEAD) < 0 ||
		    run_reader_advance(ctx, heap[0]) < 0)
			return -1;
		if (!heap[0]->has_item)
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	return 0;
}

static int merge_runs(struct context *ctx, struct sorter *sorter)
{
	size_t count = sorter->run_ends.count;
	struct run_reader *readers = allocate(ctx, count, sizeof(*readers));
	struct run_reader **heap = allocate(ctx, count, sizeof(struct run_reader *));
	int status;

	begin_phase(ctx, "sorting", spool_size(&sorter->runs));
	status = readers && heap ? merge_with(ctx, sorter, readers, heap) : -1;
	for (size_t i = 0; readers && i < count; i++)
		run_reader_free(&readers[i]);
	free(readers);
	free(heap);
	spool_free(&sorter->runs);
	return status;
}

static void free_unsorted(struct sorter *sorter)
{
	buffer_free(&sorter->unsorted);
	free(sorter->entries.items);
	memset(&sorter->entries, 0, sizeof(sorter->entries));
}

int sorter_finish(struct context *ctx, struct sorter *sorter)
{
	int status = 0;

	if (sorter->entries.count)
		status = sorter->run_ends.count ? end_run(ctx, sorter)
						: drain(ctx, sorter, put_result);
	free_unsorted(sorter);
	return status == 0 && sorter->run_ends.count ? merge_runs(ctx, sorter) : status;
}

int sorter_seek(struct context *ctx, const struct sorter *sorter, struct sort_key key,
		struct run_reader *reader, size_t step)
{
	const struct sort_mark *marks = sorter->marks.items;
	size_t low = 0, high = sorter->marks.count;
	int status;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (sort_key_compare(&marks[middle].key, &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	status = run_reader_open(ctx, reader, &sorter->sorted, low ? marks[low - 1].offset : 0,
				 spool_size(&sorter->sorted), step);
	while (status == 0 && reader->has_item && sort_key_compare(&reader->key, &key) < 0)
		status = run_reader_advance(ctx, reader);
	return status;
}

void sorter_free(struct sorter *sorter)
{
	free_unsorted(sorter);
	spool_free(&sorter->runs);
	spool_free(&sorter->sorted);
	free(sorter->run_ends.items);
	free(sorter->marks.items);
	*sorter = (struct sorter){ .budget = sorter->budget };
}
