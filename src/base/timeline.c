// SPDX-License-Identifier: MIT
#include "base/timeline.h"

#include <stdlib.h>

int timeline_add(struct context *ctx, struct timeline *timeline, uint32_t id, uint64_t since,
		 size_t index)
{
	struct timeline_entry entry = { since, id, (uint32_t)index };

	if (array_push(ctx, &timeline->entries, entry) < 0)
		return -1;
	return table_set(ctx, &timeline->latest, id, index);
}

static int by_id_and_age(const void *left, const void *right)
{
	const struct timeline_entry *a = left, *b = right;

	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->index, b->index);
}

void timeline_seal(struct timeline *timeline)
{
	array_sort(&timeline->entries, by_id_and_age);
}

uint32_t timeline_at(const struct timeline *timeline, uint32_t id, uint64_t time)
{
	const struct timeline_entry *entries = timeline->entries.items;
	size_t low = 0, high = timeline->entries.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct timeline_entry *entry = &entries[middle];

		if (entry->id < id || (entry->id == id && entry->since <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low && entries[low - 1].id == id ? entries[low - 1].index : NO_INDEX;
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->entries.items);
	table_free(&timeline->latest);
}
