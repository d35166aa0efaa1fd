// SPDX-License-Identifier: MIT
/* A hash table from 64-bit keys to array indexes. A zeroed table is empty. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/context.h"

#define NO_INDEX UINT32_MAX
/* Its fraction in 64 bits. A product with it has well-mixed high bits. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct table_slot {
	uint64_t key;
	uint32_t index_plus_one; /* 0 in a free slot */
};

struct table {
	struct table_slot *slots;
	size_t mask;
	size_t count;
	uint64_t seed; /* differs each time, so that no file can be made to collide */
};

/* The slot at which the search for `key` begins. */
static inline size_t table_home(const struct table *table, uint64_t key)
{
	uint64_t hash = (key ^ table->seed) * GOLDEN_RATIO;

	return (size_t)(((hash ^ hash >> 32) * GOLDEN_RATIO) >> 32) & table->mask;
}

static inline struct table_slot *table_slot_for(const struct table *table, uint64_t key)
{
	size_t at = table_home(table, key);

	while (table->slots[at].key != key && table->slots[at].index_plus_one)
		at = (at + 1) & table->mask;
	return &table->slots[at];
}

/* The index stored under `key`, or NO_INDEX. */
static inline uint32_t table_get(const struct table *table, uint64_t key)
{
	return table->slots ? table_slot_for(table, key)->index_plus_one - 1 : NO_INDEX;
}

/* Adds or replaces. */
MUST_CHECK int table_set(struct context *ctx, struct table *table, uint64_t key, size_t index);
void table_clear(struct table *table);
void table_free(struct table *table);

/* An odd number that no recording can foresee. */
uint64_t table_new_seed(const void *owner);

#endif
