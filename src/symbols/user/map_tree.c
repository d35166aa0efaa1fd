// SPDX-License-Identifier: MIT
/*
 * A map's block is the smallest aligned one that holds it, of 2 << level bytes. An address lies in
 * one block of each level, so only those are searched.
 *
 * The maps are sorted by block and then by age, and read as a binary tree whose root is the middle
 * one. All maps of a block touch its middle, so together they cover one range without a gap. The
 * extent of a subtree of them thus tells for certain whether one covers an address, and a search of
 * a block takes logarithmic time however they overlap.
 */
#include "symbols/user/map_tree.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/search.h"

struct search {
	uint64_t address;
	uint64_t block;
	uint32_t map_count;
};

static int level_of(const struct map *map)
{
	return 63 - __builtin_clzll((map->start ^ (map->end - 1)) | 1);
}

/* A block is known by its middle. */
static uint64_t block_around(uint64_t address, int level)
{
	return (address >> level | 1) << level;
}

static uint64_t block_of(const struct map *map)
{
	return block_around(map->start, level_of(map));
}

static int by_block_and_age(const void *left, const void *right)
{
	const struct map_node *a = left, *b = right;
	uint64_t block_a = block_of(&a->map), block_b = block_of(&b->map);

	return block_a != block_b ? COMPARE(block_a, block_b) : COMPARE(a->number, b->number);
}

static void include_subtree(struct map_node *root, const struct map_node *child)
{
	if (!child)
		return;
	root->lowest_start = MIN(root->lowest_start, child->lowest_start);
	root->highest_end = MAX(root->highest_end, child->highest_end);
}

// NOLINTNEXTLINE(misc-no-recursion): the tree is balanced
static const struct map_node *find_extents(struct map_node *nodes, size_t count)
{
	struct map_node *root;
	bool is_empty;

	if (!count)
		return NULL;
	root = &nodes[count / 2];
	is_empty = root->map.start >= root->map.end;
	root->lowest_start = is_empty ? UINT64_MAX : root->map.start;
	root->highest_end = is_empty ? 0 : root->map.end;
	include_subtree(root, find_extents(nodes, count / 2));
	include_subtree(root, find_extents(root + 1, count - count / 2 - 1));
	return root;
}

int map_tree_build(struct context *ctx, struct map_tree *tree, struct map_node *nodes,
		   uint32_t count)
{
	*tree = (struct map_tree){ .nodes = nodes, .count = count };
	tree->by_rank = allocate(ctx, count, sizeof(*tree->by_rank));
	if (!tree->by_rank)
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		nodes[i].rank = i;
		tree->levels |= UINT64_C(1) << level_of(&nodes[i].map);
	}
	sort_items(nodes, count, sizeof(*nodes), by_block_and_age);
	for (uint32_t i = 0; i < count; i++)
		tree->by_rank[nodes[i].rank] = i;
	find_extents(nodes, count);
	return 0;
}

void map_tree_free(struct map_tree *tree)
{
	free(tree->nodes);
	free(tree->by_rank);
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
static const struct map_node *latest_in_block(const struct map_node *nodes, size_t count,
					      const struct search *search)
{
	while (count) {
		const struct map_node *root = &nodes[count / 2], *later;
		size_t after_root = count - count / 2 - 1;
		uint64_t block = block_of(&root->map);

		if (search->address < root->lowest_start || search->address >= root->highest_end)
			break;
		if (block < search->block) {
			nodes = root + 1;
			count = after_root;
			continue;
		}
		if (block == search->block && root->number <= search->map_count) {
			later = latest_in_block(root + 1, after_root, search);
			if (later)
				return later;
			if (root->map.start <= search->address && search->address < root->map.end)
				return root;
		}
		count /= 2;
	}
	return NULL;
}

const struct map *map_tree_find(const struct map_tree *tree, uint32_t map_count, uint64_t address)
{
	const struct map_node *best = NULL;

	for (uint64_t levels = tree->levels; levels; levels &= levels - 1) {
		struct search search = { address, block_around(address, __builtin_ctzll(levels)),
					 map_count };
		const struct map_node *found = latest_in_block(tree->nodes, tree->count, &search);

		if (found && (!best || found->number > best->number))
			best = found;
	}
	return best ? &best->map : NULL;
}
