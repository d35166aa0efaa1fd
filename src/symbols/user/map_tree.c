// SPDX-License-Identifier: MIT
/*
 * Maps overlap, since perf records no unmapping: the latest one wins. They are sorted by address
 * and read as a binary tree whose root is the middle one. A root knows the extremes of its subtree,
 * so a search passes over all that cannot hold a better answer.
 */
#include "symbols/user/map_tree.h"

#include <stdlib.h>

#include "base/memory.h"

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

int map_tree_build(struct context *ctx, struct map_tree *tree, struct map_node *nodes,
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

struct map_period map_tree_period(const struct map_tree *tree, uint64_t time)
{
	struct map_period period = { .last = UINT64_MAX };
	uint32_t low = 0, high = tree->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct map_node *node = &tree->nodes[tree->by_rank[middle]];

		if (node->map.since <= time) {
			period.first = node->map.since;
			period.map_count = node->number;
			low = middle + 1;
		} else {
			period.last = node->map.since - 1;
			high = middle;
		}
	}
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

void map_tree_free(struct map_tree *tree)
{
	free(tree->nodes);
	free(tree->by_rank);
}
