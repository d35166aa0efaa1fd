// SPDX-License-Identifier: MIT
#include "symbols/user/functions.h"

#include <stdlib.h>

#include "base/search.h"

/* The ranges that have begun, with the winner on top. One that has ended leaves from the top. */
struct heap {
	const struct range *ranges;
	enum overlap_rule rule;
	uint32_t *items;
	size_t count;
};

int ranges_add(struct context *ctx, struct ranges *ranges, struct range range)
{
	if (range.start >= range.end || ranges->all.count >= MOST_RANGES)
		return 0;
	return array_push(ctx, &ranges->all, range);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

static bool starts_before(const void *range, const void *address)
{
	return ((const struct range *)range)->start < *(const uint64_t *)address;
}

int ranges_add_labels(struct context *ctx, struct ranges *ranges, struct ranges *labels)
{
	size_t count = labels->all.count;
	struct range *all = labels->all.items;
	/* By label: the highest end of the ranges that start from the label before up to it. */
	uint64_t *reach = allocate(ctx, count + 1, sizeof(*reach)), covered = 0;
	int status = reach ? 0 : -1;

	array_sort(&labels->all, compare_ranges);
	for (size_t i = 0; reach && count && i < ranges->all.count; i++) {
		const struct range *range = &ranges->all.items[i];
		size_t next = array_count_before(&labels->all, starts_before, &range->start);

		reach[next] = MAX(reach[next], range->end);
		if (next)
			all[next - 1].end = MIN(all[next - 1].end, range->start);
	}
	/* Labels of one address end together. */
	for (size_t i = count; i-- > 1;)
		all[i - 1].end = all[i - 1].start == all[i].start
					 ? all[i].end
					 : MIN(all[i - 1].end, all[i].start);
	for (size_t i = 0; status == 0 && i < count; i++) {
		covered = MAX(covered, reach[i]);
		if (covered <= all[i].start)
			status = ranges_add(ctx, ranges, all[i]);
	}
	free(reach);
	return status;
}

static bool wins(const struct heap *heap, uint32_t left, uint32_t right)
{
	const struct range *a = &heap->ranges[left], *b = &heap->ranges[right];

	if (heap->rule == LAST_START_WINS && a->start != b->start)
		return a->start > b->start;
	return a->rank != b->rank ? a->rank > b->rank : a->value < b->value;
}

static void heap_push(struct heap *heap, uint32_t range)
{
	size_t at = heap->count++;

	for (; at && wins(heap, range, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = range;
}

static void heap_pop(struct heap *heap)
{
	uint32_t last = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
		if (child + 1 < heap->count &&
		    wins(heap, heap->items[child + 1], heap->items[child]))
			child++;
		if (!wins(heap, heap->items[child], last))
			break;
		heap->items[at] = heap->items[child];
		at = child;
	}
	heap->items[at] = last;
}

/* The winner can change only where a range starts, or where the winner ends. */
static int cut_into_pieces(struct context *ctx, struct ranges *ranges, struct heap *heap)
{
	const struct range *all = ranges->all.items;
	uint32_t next = 0, winner = UINT32_MAX;

	while (next < ranges->all.count || heap->count) {
		uint64_t at = next < ranges->all.count ? all[next].start : UINT64_MAX;

		if (heap->count)
			at = MIN(at, all[heap->items[0]].end);
		while (heap->count && all[heap->items[0]].end <= at)
			heap_pop(heap);
		while (next < ranges->all.count && all[next].start == at)
			heap_push(heap, next++);
		if (!heap->count || heap->items[0] == winner)
			continue;
		winner = heap->items[0];
		if (array_push(ctx, &ranges->pieces, (struct range_piece){ at, winner }) < 0)
			return -1;
	}
	return 0;
}

int ranges_seal(struct context *ctx, struct ranges *ranges, enum overlap_rule rule)
{
	struct heap heap = { .ranges = ranges->all.items, .rule = rule };
	int status;

	heap.items = allocate(ctx, ranges->all.count, sizeof(*heap.items));
	if (!heap.items)
		return -1;
	array_sort(&ranges->all, compare_ranges);
	ranges->pieces.count = 0;
	status = cut_into_pieces(ctx, ranges, &heap);
	free(heap.items);
	return status;
}

static bool starts_by(const void *piece, const void *address)
{
	return ((const struct range_piece *)piece)->start <= *(const uint64_t *)address;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	size_t started = array_count_before(&ranges->pieces, starts_by, &address);
	const struct range *range;

	if (!started)
		return NULL;
	range = &ranges->all.items[ranges->pieces.items[started - 1].range];
	return address < range->end ? range : NULL;
}

void ranges_free(struct ranges *ranges)
{
	free(ranges->all.items);
	free(ranges->pieces.items);
	*ranges = (struct ranges){ 0 };
}

int functions_add(struct context *ctx, struct functions *functions, uint64_t address, uint64_t size,
		  struct span name)
{
	struct range range = {
		.start = address,
		.end = address + size,
		.value = (uint32_t)functions->names.size,
		.rank = (uint32_t)functions->ranges.all.count,
	};

	if (!name.size || !name.data[0] || functions->names.size > INT32_MAX)
		return 0;
	buffer_put(&functions->names, name.data, name.size);
	buffer_put_zeros(&functions->names, 1);
	if (buffer_check(ctx, &functions->names) < 0)
		return -1;
	return ranges_add(ctx, &functions->ranges, range);
}

int functions_find(struct context *ctx, struct functions *functions, uint64_t address,
		   struct function *function)
{
	const struct range *range;
	const char *symbol;

	if (!functions->is_sealed && ranges_seal(ctx, &functions->ranges, functions->rule) < 0)
		return -1;
	functions->is_sealed = true;
	range = ranges_find(&functions->ranges, address);
	if (!range)
		return 0;
	function->offset = address - range->start;
	symbol = (const char *)functions->names.data + range->value;
	function->is_rust = is_rust_symbol(symbol);
	function->name = demangle(ctx, &functions->demangler, symbol);
	return function->name ? 0 : -1;
}

void functions_free(struct functions *functions)
{
	buffer_free(&functions->names);
	ranges_free(&functions->ranges);
	demangler_free(&functions->demangler);
}
