// SPDX-License-Identifier: MIT
/* Every map of a recording, with only those in memory that were asked for lately. */
#ifndef SYMBOLS_USER_MAP_STORE_H
#define SYMBOLS_USER_MAP_STORE_H

#include "base/memory.h"
#include "base/spool.h"
#include "base/table.h"
#include "symbols/user/map_tree.h"

/* The map numbered `latest` and those that it is linked to, back to but without number `after`. */
struct map_chain {
	uint32_t latest;
	uint32_t after;
};

/* A zeroed store is empty. */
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

/* Links the map to the one numbered `*latest`, or to none if that is 0, and updates it. */
MUST_CHECK int map_store_add(struct context *ctx, struct map_store *store, const struct map *map,
			     uint32_t *latest);
/* The maps of a chain that is not empty, valid until the next call. No more may be added. */
MUST_CHECK const struct map_tree *map_store_get(struct context *ctx, struct map_store *store,
						struct map_chain chain);
void map_store_free(struct map_store *store);

#endif
