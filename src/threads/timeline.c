// SPDX-License-Identifier: MIT
#include "threads/timeline.h"

#include <stdlib.h>

#include "base/search.h"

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

static bool has_begun(const void *item, const void *key)
{
	const struct timeline_entry *entry = item, *wanted = key;

	return entry->id != wanted->id ? entry->id < wanted->id : entry->since <= wanted->since;
}

uint32_t timeline_at(const struct timeline *timeline, uint32_t id, uint64_t time)
{
	const struct timeline_entry *entries = timeline->entries.items;
	struct timeline_entry wanted = { .since = time, .id = id };
	size_t begun = array_count_before(&timeline->entries, has_begun, &wanted);

	/* The clocks of two CPUs can put a thread's first event just before its birth. */
	return entries[begun && entries[begun - 1].id == id ? begun - 1 : begun].index;
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->entries.items);
	table_free(&timeline->latest);
}
