// SPDX-License-Identifier: MIT
#include "base/sorter.h"

#include <stdlib.h>

#include "base/search.h"

#define MARK_SPACING KIB(16)
#define RADIX_BITS 11U
#define RADIX_MASK ((1U << RADIX_BITS) - 1)
#define PREFETCH_DISTANCE 16

/* An item is its key, a 32-bit size and its bytes, in the host's order and unaligned. */
#define SORT_ITEM_HEAD (sizeof(struct sort_key) + sizeof(uint32_t))

static inline size_t sort_item_size(const uint8_t *item)
{
	return SORT_ITEM_HEAD + load32(item + sizeof(struct sort_key), HOST_BIG_ENDIAN);
}

static int refill(struct context *ctx, struct sort_reader *reader, size_t wanted)
{
	struct buffer *window = &reader->window;
	size_t kept = window->size - reader->consumed;
	size_t size = (size_t)MIN(MAX(reader->step, wanted) - kept, reader->end - reader->next);
	uint8_t *room;

	if (kept + size < wanted)
		return fail(ctx, ERROR_SCRATCH, "a scratch file changed while it was in use");
	if (kept)
		memmove(window->data, window->data + reader->consumed, kept);
	window->size = kept;
	reader->consumed = 0;
	room = buffer_reserve(window, size);
	if (!room)
		return fail_no_memory(ctx);
	if (spool_read(ctx, reader->spool, room, size, reader->next) < 0)
		return -1;
	window->size += size;
	reader->next += size;
	return checkpoint(ctx, 0);
}

static inline int need(struct context *ctx, struct sort_reader *reader, size_t size)
{
	return reader->window.size - reader->consumed >= size ? 0 : refill(ctx, reader, size);
}

int sort_reader_advance(struct context *ctx, struct sort_reader *reader)
{
	const uint8_t *item;
	size_t size;

	reader->has_item = false;
	if (reader->consumed == reader->window.size && reader->next == reader->end)
		return 0;
	if (need(ctx, reader, SORT_ITEM_HEAD) < 0)
		return -1;
	size = sort_item_size(reader->window.data + reader->consumed);
	if (need(ctx, reader, size) < 0)
		return -1;
	item = reader->window.data + reader->consumed;
	memcpy(&reader->key, item, sizeof(reader->key));
	reader->bytes = (struct span){ item + SORT_ITEM_HEAD, size - SORT_ITEM_HEAD };
	reader->consumed += size;
	reader->has_item = true;
	return 0;
}

/* Goes to the item at `start`, and will read `step` bytes at a time. Reuses the reader's memory. */
static int sort_reader_open(struct context *ctx, struct sort_reader *reader,
			    const struct spool *spool, uint64_t start, uint64_t end, size_t step)
{
	reader->spool = spool;
	reader->next = start;
	reader->end = end;
	reader->step = step;
	reader->window.size = 0;
	reader->consumed = 0;
	return sort_reader_advance(ctx, reader);
}

void sort_reader_free(struct sort_reader *reader)
{
	buffer_free(&reader->window);
	reader->has_item = false;
}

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

static int put_in_batch(struct context *ctx, struct sorter *sorter, const uint8_t *item)
{
	return spool_append(ctx, &sorter->batches, item, sort_item_size(item));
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

static int end_batch(struct context *ctx, struct sorter *sorter)
{
	if (drain(ctx, sorter, put_in_batch) < 0)
		return -1;
	return array_push(ctx, &sorter->batch_ends, spool_size(&sorter->batches));
}

uint8_t *sorter_add_room(struct context *ctx, struct sorter *sorter, struct sort_key key,
			 size_t size)
{
	struct sort_entry entry = { .key = key };
	uint8_t *item;

	if (sorter->entries.count &&
	    sorter->unsorted.size + 2 * sorter->entries.count * sizeof(entry) >= sorter->budget &&
	    end_batch(ctx, sorter) < 0)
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

/* Readers lie in the order of their batches, so their addresses keep the merge stable. */
static inline bool comes_first(const struct sort_reader *a, const struct sort_reader *b)
{
	int order = sort_key_compare(&a->key, &b->key);

	return order ? order < 0 : a < b;
}

static void sift_down(struct sort_reader **heap, size_t count, size_t at)
{
	struct sort_reader *sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
		if (comes_first(sinking, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

static int merge_with(struct context *ctx, struct sorter *sorter, struct sort_reader *readers,
		      struct sort_reader **heap)
{
	const uint64_t *ends = sorter->batch_ends.items;
	size_t count = sorter->batch_ends.count;
	size_t step = MAX(MIN(sorter->budget / count, KIB(64)), KIB(4));

	for (size_t i = 0; i < count; i++) {
		heap[i] = &readers[i];
		if (sort_reader_open(ctx, heap[i], &sorter->batches, i ? ends[i - 1] : 0, ends[i],
				     step) < 0)
			return -1;
	}
	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);
	while (count) {
		if (put_result(ctx, sorter, heap[0]->bytes.data - SORT_ITEM_HEAD) < 0 ||
		    sort_reader_advance(ctx, heap[0]) < 0)
			return -1;
		if (!heap[0]->has_item)
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	return 0;
}

static int merge_batches(struct context *ctx, struct sorter *sorter)
{
	size_t count = sorter->batch_ends.count;
	struct sort_reader *readers = allocate(ctx, count, sizeof(*readers));
	struct sort_reader **heap = allocate(ctx, count, sizeof(struct sort_reader *));
	int status;

	begin_phase(ctx, "sorting", spool_size(&sorter->batches));
	status = readers && heap ? merge_with(ctx, sorter, readers, heap) : -1;
	for (size_t i = 0; readers && i < count; i++)
		sort_reader_free(&readers[i]);
	free(readers);
	free(heap);
	spool_free(&sorter->batches);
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
		status = sorter->batch_ends.count ? end_batch(ctx, sorter)
						  : drain(ctx, sorter, put_result);
	free_unsorted(sorter);
	return status == 0 && sorter->batch_ends.count ? merge_batches(ctx, sorter) : status;
}

static bool mark_is_before(const void *mark, const void *key)
{
	return sort_key_compare(&((const struct sort_mark *)mark)->key, key) < 0;
}

int sorter_seek(struct context *ctx, const struct sorter *sorter, struct sort_key key,
		struct sort_reader *reader, size_t step)
{
	const struct sort_mark *marks = sorter->marks.items;
	size_t before = array_count_before(&sorter->marks, mark_is_before, &key);
	int status = sort_reader_open(ctx, reader, &sorter->sorted,
				      before ? marks[before - 1].offset : 0,
				      spool_size(&sorter->sorted), step);

	while (status == 0 && reader->has_item && sort_key_compare(&reader->key, &key) < 0)
		status = sort_reader_advance(ctx, reader);
	return status;
}

int sorter_drain(struct context *ctx, struct sorter *sorter,
		 int (*take)(void *user, struct sort_key key, struct span bytes), void *user)
{
	struct sort_reader reader = { 0 };
	int status = sorter_finish(ctx, sorter);

	if (status == 0)
		status = sorter_seek(ctx, sorter, (struct sort_key){ 0 }, &reader, KIB(64));
	while (status == 0 && reader.has_item)
		if (take(user, reader.key, reader.bytes) < 0 || checkpoint(ctx, 0) < 0 ||
		    sort_reader_advance(ctx, &reader) < 0)
			status = -1;
	sort_reader_free(&reader);
	sorter_free(sorter);
	return status;
}

void sorter_free(struct sorter *sorter)
{
	free_unsorted(sorter);
	spool_free(&sorter->batches);
	spool_free(&sorter->sorted);
	free(sorter->batch_ends.items);
	free(sorter->marks.items);
	*sorter = (struct sorter){ .budget = sorter->budget };
}
