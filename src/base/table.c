// SPDX-License-Identifier: MIT
#include "base/table.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

uint64_t table_new_seed(const void *owner)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return ((uint64_t)now.tv_nsec << 32 ^ (uintptr_t)owner) * GOLDEN_RATIO | 1;
}

static int grow(struct context *ctx, struct table *table)
{
	struct table larger = { .mask = table->slots ? table->mask * 2 + 1 : 255 };

	larger.slots = allocate(ctx, larger.mask + 1, sizeof(*larger.slots));
	if (!larger.slots)
		return -1;
	larger.seed = table_new_seed(larger.slots);
	larger.count = table->count;
	for (size_t i = 0; table->slots && i <= table->mask; i++)
		if (table->slots[i].index_plus_one)
			*table_slot_for(&larger, table->slots[i].key) = table->slots[i];
	free(table->slots);
	*table = larger;
	return 0;
}

int table_set(struct context *ctx, struct table *table, uint64_t key, size_t index)
{
	/* Small tables stay sparse: they serve every event, and a collision is a missed branch. */
	size_t most = table->mask < 4096 ? table->mask / 8 : table->mask / 2 + 1;
	struct table_slot *slot;

	if (table->count >= most && table_get(table, key) == NO_INDEX && grow(ctx, table) < 0)
		return -1;
	slot = table_slot_for(table, key);
	table->count += !slot->index_plus_one;
	*slot = (struct table_slot){ key, (uint32_t)index + 1 };
	return 0;
}

void table_clear(struct table *table)
{
	if (table->slots)
		memset(table->slots, 0, (table->mask + 1) * sizeof(*table->slots));
	table->count = 0;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){ 0 };
}
