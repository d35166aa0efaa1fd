// SPDX-License-Identifier: MIT
/*
 * Maps overlap, since perf records no unmapping: the latest one wins. Each space's maps are sorted
 * by address and read as a binary tree whose root is the middle one. A root knows the extremes of
 * its subtree, so a search passes over all that cannot hold a better answer.
 */
#include "symbols/maps.h"

#include <stdlib.h>

#include "base/limits.h"

/* A frame that is inherited through more forks than this stays a bare address. */
#define MOST_GENERATIONS 256
/* So does one whose search takes more steps, which needs thousands of maps over one address. */
#define MOST_STEPS 4096

struct search {
	uint64_t time;
	uint64_t address;
	const struct map *best;
	int steps;
};

static int begin_space(struct context *ctx, struct maps *maps, uint32_t process, uint64_t time,
		       struct space space)
{
	if (maps->spaces.count == LIMIT_THREADS)
		return fail_limit(ctx, "processes", LIMIT_THREADS);
	if (array_push(ctx, &maps->spaces, space) < 0)
		return -1;
	return timeline_add(ctx, &maps->by_process, process, time, maps->spaces.count - 1);
}

int maps_fork(struct context *ctx, struct maps *maps, uint32_t process, uint32_t parent,
	      uint64_t time)
{
	struct space space = { .parent = timeline_latest(&maps->by_process, parent),
			       .forked_at = time };

	if (space.parent != NO_INDEX && !maps->spaces.items[space.parent].map_count)
		space = maps->spaces.items[space.parent];
	return begin_space(ctx, maps, process, time, space);
}

int maps_exec(struct context *ctx, struct maps *maps, uint32_t process, uint64_t time)
{
	return begin_space(ctx, maps, process, time, (struct space){ .parent = NO_INDEX });
}

int maps_add(struct context *ctx, struct maps *maps, uint32_t process, struct map map)
{
	if (maps->all.count == LIMIT_MAPS)
		return fail_limit(ctx, "memory maps", LIMIT_MAPS);
	if (timeline_latest(&maps->by_process, process) == NO_INDEX &&
	    maps_exec(ctx, maps, process, 0) < 0)
		return -1;
	map.space = timeline_latest(&maps->by_process, process);
	map.age = (uint32_t)maps->all.count;
	if (array_push(ctx, &maps->all, map) < 0)
		return -1;
	maps->spaces.items[map.space].map_count++;
	return 0;
}

static int by_space_and_address(const void *left, const void *right)
{
	const struct map *a = left, *b = right;

	if (a->space != b->space)
		return COMPARE(a->space, b->space);
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->age, b->age);
}

static void include_subtree(struct map *root, const struct map *child)
{
	if (!child)
		return;
	root->highest_age = MAX(root->highest_age, child->highest_age);
	root->highest_end = MAX(root->highest_end, child->highest_end);
	root->lowest_since = MIN(root->lowest_since, child->lowest_since);
}

// NOLINTNEXTLINE(misc-no-recursion): the tree is balanced
static const struct map *build_tree(struct map *maps, size_t count)
{
	struct map *root = &maps[count / 2];

	if (!count)
		return NULL;
	root->highest_age = root->age;
	root->highest_end = root->end;
	root->lowest_since = root->since;
	include_subtree(root, build_tree(maps, count / 2));
	include_subtree(root, build_tree(root + 1, count - count / 2 - 1));
	return root;
}

void maps_seal(struct maps *maps)
{
	size_t first = 0;

	timeline_seal(&maps->by_process);
	array_sort(&maps->all, by_space_and_address);
	for (size_t i = 0; i < maps->spaces.count; i++) {
		struct space *space = &maps->spaces.items[i];

		space->first_map = first;
		if (space->map_count)
			build_tree(&maps->all.items[first], space->map_count);
		first += space->map_count;
	}
}

// NOLINTNEXTLINE(misc-no-recursion): the tree is balanced
static void search_tree(const struct map *maps, size_t count, struct search *search)
{
	for (; count && ++search->steps <= MOST_STEPS; count /= 2) {
		const struct map *root = &maps[count / 2];

		if (root->highest_end <= search->address || root->lowest_since > search->time ||
		    (search->best && root->highest_age < search->best->age))
			break;
		if (root->start > search->address)
			continue;
		search_tree(root + 1, count - count / 2 - 1, search);
		if (search->address < root->end && root->since <= search->time &&
		    (!search->best || root->age > search->best->age))
			search->best = root;
	}
}

const struct map *maps_find(const struct maps *maps, uint32_t process, uint64_t time,
			    uint64_t address)
{
	uint32_t space = timeline_at(&maps->by_process, process, time);
	struct search search = { .time = time, .address = address };

	for (int forks = 0; !search.best && space != NO_INDEX && forks <= MOST_GENERATIONS;
	     forks++) {
		const struct space *own = &maps->spaces.items[space];

		if (own->map_count)
			search_tree(&maps->all.items[own->first_map], own->map_count, &search);
		space = own->parent;
		search.time = own->forked_at;
	}
	return search.steps <= MOST_STEPS ? search.best : NULL;
}

void maps_free(struct maps *maps)
{
	free(maps->all.items);
	free(maps->spaces.items);
	timeline_free(&maps->by_process);
}
