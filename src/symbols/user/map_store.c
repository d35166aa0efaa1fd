// SPDX-License-Identifier: MIT
/*
 * Maps lie in a spool in the recording's order, each linked to the one before it in its chain. A
 * process maps its files in a burst, so a chain is read back from few blocks of the spool.
 *
 * Maps overlap, since perf records no unmapping: the latest one wins. A chain in memory is sorted
 * by address and read as a binary tree whose root is the middle one. A root knows the extremes of
 * its subtree, so a search passes over all that cannot hold a better answer.
 */
#include "symbols/user/map_store.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/search.h"

#define BLOCK_MAPS 128U
#define BLOCKS 128U
#define FIRST_BUDGET 32768U
/* Loading may cost this much for each map and each request before it counts as thrashing. */
#define LOADS_PER_MAP 2
#define LOADS_PER_REQUEST 16

struct map_node {
	struct map map;
	uint32_t number; /* counts the maps of all spaces from 1, in the order of their coming */
	uint32_t rank;   /* the same within the space, from 0 */
	/* These three cover the subtree of which this node is the root. */
	uint32_t lowest_number;
	uint32_t highest_number;
	uint64_t highest_end;
};

struct search {
	uint64_t address;
	uint32_t map_count;
	unsigned int steps;
	const struct map_node *best;
};

static int by_address(const void *left, const void *right)
{
	const struct map_node *a = left, *b = right;

	if (a->map.start != b->map.start)
		return COMPARE(a->map.start, b->map.start);
	if (a->map.end != b->map.end)
		return COMPARE(a->map.end, b->map.end);
	return COMPARE(a->number, b->number);
}

static void include_subtree(struct map_node *root, const struct map_node *child)
{
	if (!child)
		return;
	root->lowest_number = MIN(root->lowest_number, child->lowest_number);
	root->highest_number = MAX(root->highest_number, child->highest_number);
	root->highest_end = MAX(root->highest_end, child->highest_end);
}

// NOLINTNEXTLINE(misc-no-recursion): the tree is balanced
static const struct map_node *find_extremes(struct map_node *nodes, size_t count)
{
	struct map_node *root;

	if (!count)
		return NULL;
	root = &nodes[count / 2];
	root->lowest_number = root->number;
	root->highest_number = root->number;
	root->highest_end = root->map.end;
	include_subtree(root, find_extremes(nodes, count / 2));
	include_subtree(root, find_extremes(root + 1, count - count / 2 - 1));
	return root;
}

/* `nodes` have their maps and numbers, latest first. The tree takes them, even on failure. */
static int map_tree_build(struct context *ctx, struct map_tree *tree, struct map_node *nodes,
			  uint32_t count)
{
	*tree = (struct map_tree){ .nodes = nodes, .count = count };
	tree->by_rank = allocate(ctx, count, sizeof(*tree->by_rank));
	if (!tree->by_rank)
		return -1;
	for (uint32_t i = 0; i < count; i++)
		nodes[i].rank = count - 1 - i;
	sort_items(nodes, count, sizeof(*nodes), by_address);
	for (uint32_t i = 0; i < count; i++)
		tree->by_rank[nodes[i].rank] = i;
	find_extremes(nodes, count);
	return 0;
}

struct moment {
	const struct map_node *nodes;
	uint64_t time;
};

static bool was_mapped_by(const void *index, const void *key)
{
	const struct moment *moment = key;

	return moment->nodes[*(const uint32_t *)index].map.since <= moment->time;
}

struct map_period map_tree_period(const struct map_tree *tree, uint64_t time)
{
	struct map_period period = { .last = UINT64_MAX };
	struct moment moment = { tree->nodes, time };
	size_t mapped = count_before(tree->by_rank, tree->count, sizeof(*tree->by_rank),
				     was_mapped_by, &moment);

	if (mapped) {
		const struct map_node *latest = &tree->nodes[tree->by_rank[mapped - 1]];

		period.first = latest->map.since;
		period.map_count = latest->number;
	}
	if (mapped < tree->count)
		period.last = tree->nodes[tree->by_rank[mapped]].map.since - 1;
	return period;
}

// NOLINTNEXTLINE(misc-no-recursion): the tree is balanced
static void search_subtree(const struct map_node *nodes, size_t count, struct search *search)
{
	for (; count && search->steps; count /= 2) {
		const struct map_node *root = &nodes[count / 2];

		search->steps--;
		if (root->highest_end <= search->address ||
		    root->lowest_number > search->map_count ||
		    (search->best && root->highest_number < search->best->number))
			break;
		if (root->map.start > search->address)
			continue;
		search_subtree(root + 1, count - count / 2 - 1, search);
		if (search->address < root->map.end && root->number <= search->map_count &&
		    (!search->best || root->number > search->best->number))
			search->best = root;
	}
}

const struct map *map_tree_find(const struct map_tree *tree, uint32_t map_count, uint64_t address,
				unsigned int *steps)
{
	struct search search = { .address = address, .map_count = map_count, .steps = *steps };

	search_subtree(tree->nodes, tree->count, &search);
	*steps = search.steps;
	return search.best && search.steps ? &search.best->map : NULL;
}

static void map_tree_free(struct map_tree *tree)
{
	free(tree->nodes);
	free(tree->by_rank);
}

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

static int count_chain(struct context *ctx, struct map_store *store, uint32_t number,
		       uint32_t *count)
{
	for (*count = 0; number; ++*count) {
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
	for (uint32_t i = 0; i < count; i++) {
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

static const struct map_tree *load_tree(struct context *ctx, struct map_store *store,
					uint32_t latest)
{
	struct map_tree tree = { 0 };
	uint32_t count;

	if (!store->blocks)
		store->blocks = allocate(ctx, BLOCKS, sizeof(*store->blocks));
	if (!store->blocks || count_chain(ctx, store, latest, &count) < 0)
		return NULL;
	make_room(store, count);
	if (load_chain(ctx, store, latest, count, &tree) < 0 ||
	    array_push(ctx, &store->trees, tree) < 0) {
		map_tree_free(&tree);
		return NULL;
	}
	store->held += count;
	store->loaded += count;
	if (table_set(ctx, &store->tree_of_chain, latest, store->trees.count - 1) < 0)
		return NULL;
	return &store->trees.items[store->trees.count - 1];
}

const struct map_tree *map_store_get(struct context *ctx, struct map_store *store, uint32_t latest)
{
	uint32_t index = table_get(&store->tree_of_chain, latest);

	store->requests++;
	return index == NO_INDEX ? load_tree(ctx, store, latest) : &store->trees.items[index];
}

void map_store_free(struct map_store *store)
{
	drop_trees(store);
	free(store->trees.items);
	free(store->blocks);
	spool_free(&store->spool);
}
