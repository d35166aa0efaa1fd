// SPDX-License-Identifier: MIT
/* Every map of a recording, with only those in memory that were asked for lately. */
#ifndef SYMBOLS_USER_MAP_STORE_H
#define SYMBOLS_USER_MAP_STORE_H

#include "base/memory.h"
#include "base/spool.h"
#include "base/table.h"
#include "symbols/user/dso_types.h"

/* One space's maps in memory, searchable by address and by time. */
struct map_tree {
	struct map_node *nodes;
	uint32_t *by_rank; /* indexes of nodes */
	uint32_t count;
};

/* A time in which a space got no map. */
struct map_period {
	uint64_t first;
	uint64_t last;
	uint32_t map_count; /* as in a view */
};

struct map_period map_tree_period(const struct map_tree *tree, uint64_t time);
/*
 * The latest map over `address` among those numbered up to `map_count`, or NULL. The search uses
 * up `steps`; if it leaves none, it was given up.
 */
const struct map *map_tree_find(const struct map_tree *tree, uint32_t map_count, uint64_t address,
				unsigned int *steps);

/* A zeroed store is empty. Maps form chains, each known by the number of its latest map. */
struct map_store {
	struct spool spool;
	uint32_t count;
	struct map_block *blocks;

	ARRAY(struct map_tree) trees;
	struct table tree_of_chain;
	size_t held;   /* maps in `trees` */
	size_t budget; /* for `held` */
	uint64_t loaded;
	uint64_t requests;
};

/* Adds to the chain `*latest`, which is 0 for a new one, and updates it. */
MUST_CHECK int map_store_add(struct context *ctx, struct map_store *store, const struct map *map,
			     uint32_t *latest);
/* The maps of a chain that is not empty, valid until the next call. No more may be added. */
MUST_CHECK const struct map_tree *map_store_get(struct context *ctx, struct map_store *store,
						uint32_t latest);
void map_store_free(struct map_store *store);

#endif
