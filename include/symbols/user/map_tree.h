// SPDX-License-Identifier: MIT
/*
 * Maps in memory, searchable by address and by time. They overlap, since perf records no unmapping:
 * the latest one wins.
 */
#ifndef SYMBOLS_USER_MAP_TREE_H
#define SYMBOLS_USER_MAP_TREE_H

#include "base/context.h"
#include "symbols/user/dso_types.h"

struct map_node {
	struct map map;
	uint32_t number; /* counts the maps of all processes from 1, in the order of their coming */

	/* The rest is the tree's own. */
	uint32_t rank;         /* the same within the tree, from 0 */
	uint64_t lowest_start; /* in the subtree of which this node is the root */
	uint64_t highest_end;
};

struct map_tree {
	struct map_node *nodes;
	uint32_t *by_rank; /* indexes of nodes */
	uint32_t count;
	uint64_t levels; /* a bit for each level that has a map */
};

/* A time in which the tree got no map. */
struct map_period {
	uint64_t first;
	uint64_t last;
	uint32_t map_count; /* as in a view */
};

/* `nodes` have their maps and numbers, oldest first. The tree takes them, even on failure. */
MUST_CHECK int map_tree_build(struct context *ctx, struct map_tree *tree, struct map_node *nodes,
			      uint32_t count);
void map_tree_free(struct map_tree *tree);
struct map_period map_tree_period(const struct map_tree *tree, uint64_t time);
/* The latest map over `address` among those numbered up to `map_count`, or NULL. */
const struct map *map_tree_find(const struct map_tree *tree, uint32_t map_count, uint64_t address);

#endif
