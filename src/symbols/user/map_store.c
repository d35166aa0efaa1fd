// SPDX-License-Identifier: MIT
/*
 * Maps lie in a spool in the recording's order, each linked to the one that its process got
 * before it. A process maps its files in a burst, so a chain is read back from few blocks of the
 * spool.
 */
#include "symbols/user/map_store.h"

#include <stdlib.h>

#include "base/limits.h"

#define BLOCK_MAPS 128U
#define BLOCKS 128U
#define FIRST_BUDGET 32768U
/* Loading may cost this much for each map and each request before it counts as thrashing. */
#define LOADS_PER_MAP 2
#define LOADS_PER_REQUEST 16

struct stored_map {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint64_t since;
	uint32_t dso;
	uint32_t previous; /* a number, or 0 */
};

struct map_block {
	uint32_t first; /* the number of maps[0], or 0 while the block is unused */
	struct stored_map maps[BLOCK_MAPS];
};

int map_store_add(struct context *ctx, struct map_store *store, const struct map *map,
		  uint32_t *latest)
{
	struct stored_map stored = { map->start, map->end, map->file_offset,
				     map->since, map->dso, *latest };

	if (store->count == UINT32_MAX)
		return fail_limit_with(ctx, "memory maps", UINT32_MAX,
				       "add --no-stacks, and leave out --samples");
	if (spool_append(ctx, &store->spool, &stored, sizeof(stored)) < 0)
		return -1;
	*latest = ++store->count;
	return 0;
}

static const struct stored_map *read_map(struct context *ctx, struct map_store *store,
					 uint32_t number)
{
	struct map_block *block = &store->blocks[(number - 1) / BLOCK_MAPS % BLOCKS];
	uint32_t before = (number - 1) / BLOCK_MAPS * BLOCK_MAPS;

	if (block->first != before + 1) {
		block->first = 0;
		if (spool_read(ctx, &store->spool, block->maps,
			       MIN(store->count - before, BLOCK_MAPS) * sizeof(*block->maps),
			       (uint64_t)before * sizeof(*block->maps)) < 0 ||
		    checkpoint(ctx, 0) < 0)
			return NULL;
		block->first = before + 1;
	}
	return &block->maps[number - block->first];
}

static int count_chain(struct context *ctx, struct map_store *store, struct map_chain chain,
		       uint32_t *count)
{
	*count = 0;
	for (uint32_t number = chain.latest; number > chain.after; ++*count) {
		const struct stored_map *stored = read_map(ctx, store, number);

		if (!stored)
			return -1;
		if (*count == LIMIT_MAPS)
			return fail_limit_with(ctx, "memory maps in one process", LIMIT_MAPS,
					       "add --no-stacks, and leave out --samples");
		number = stored->previous;
	}
	return 0;
}

static int load_chain(struct context *ctx, struct map_store *store, uint32_t number, uint32_t count,
		      struct map_tree *tree)
{
	struct map_node *nodes = allocate(ctx, count, sizeof(*nodes));

	if (!nodes)
		return -1;
	for (uint32_t i = count; i-- > 0;) {
		const struct stored_map *stored = read_map(ctx, store, number);

		if (!stored) {
			free(nodes);
			return -1;
		}
		nodes[i].map = (struct map){ stored->start, stored->end, stored->file_offset,
					     stored->since, stored->dso };
		nodes[i].number = number;
		number = stored->previous;
	}
	return map_tree_build(ctx, tree, nodes, count);
}

static void drop_trees(struct map_store *store)
{
	for (size_t i = 0; i < store->trees.count; i++)
		map_tree_free(&store->trees.items[i]);
	store->trees.count = 0;
	store->held = 0;
	table_free(&store->tree_of_chain);
}

/*
 * Drops all trees when they fill the budget. If the same ones keep being loaded again, it raises
 * the budget instead, which keeps the total work about linear.
 */
static void make_room(struct map_store *store, uint32_t count)
{
	store->budget = MAX(store->budget, FIRST_BUDGET);
	if (store->held + count <= store->budget)
		return;
	if (store->loaded >
	    LOADS_PER_MAP * (uint64_t)store->count + LOADS_PER_REQUEST * store->requests)
		store->budget = 2 * (store->held + count);
	else
		drop_trees(store);
}

static uint64_t key_of(struct map_chain chain)
{
	return (uint64_t)chain.after << 32 | chain.latest;
}

static const struct map_tree *load_tree(struct context *ctx, struct map_store *store,
					struct map_chain chain)
{
	struct map_tree tree = { 0 };
	uint32_t count;

	if (!store->blocks)
		store->blocks = allocate(ctx, BLOCKS, sizeof(*store->blocks));
	if (!store->blocks || count_chain(ctx, store, chain, &count) < 0)
		return NULL;
	make_room(store, count);
	if (load_chain(ctx, store, chain.latest, count, &tree) < 0 ||
	    array_push(ctx, &store->trees, tree) < 0) {
		map_tree_free(&tree);
		return NULL;
	}
	store->held += count;
	store->loaded += count;
	if (table_set(ctx, &store->tree_of_chain, key_of(chain), store->trees.count - 1) < 0)
		return NULL;
	return &store->trees.items[store->trees.count - 1];
}

const struct map_tree *map_store_get(struct context *ctx, struct map_store *store,
				     struct map_chain chain)
{
	uint32_t index = table_get(&store->tree_of_chain, key_of(chain));

	store->requests++;
	return index == NO_INDEX ? load_tree(ctx, store, chain) : &store->trees.items[index];
}

void map_store_free(struct map_store *store)
{
	drop_trees(store);
	free(store->trees.items);
	free(store->blocks);
	spool_free(&store->spool);
}
