// SPDX-License-Identifier: MIT
/* One space's maps in memory, searchable by address and by time. */
#ifndef SYMBOLS_USER_MAP_TREE_H
#define SYMBOLS_USER_MAP_TREE_H

#include "symbols/user/maps.h"

struct map_node {
	struct map map;
	uint32_t number; /* counts the maps of all spaces from 1, in the order of their coming */
	uint32_t rank;   /* the same within the space, from 0 */
	/* These three cover the subtree of which this node is the root. */
	uint32_t lowest_number;
	uint32_t highest_number;
	uint64_t highest_end;
};

struct map_tree {
	struct map_node *nodes;
	uint32_t *by_rank; /* indexes of nodes */
	uint32_t count;
};

/* A stretch of time in which a space got no map. */
struct map_period {
	uint64_t first;
	uint64_t last;
	uint32_t map_count; /* as in a view */
};

/* `nodes` have their maps and numbers, latest first. The tree takes them, even on failure. */
MUST_CHECK int map_tree_build(struct context *ctx, struct map_tree *tree, struct map_node *nodes,
			      uint32_t count);
struct map_period map_tree_period(const struct map_tree *tree, uint64_t time);
/*
 * The latest map over `address` among those numbered up to `map_count`, or NULL. The search uses
 * up `steps`; if it leaves none, it was given up.
 */
const struct map *map_tree_find(const struct map_tree *tree, uint32_t map_count, uint64_t address,
				unsigned int *steps);
void map_tree_free(struct map_tree *tree);

#endif
