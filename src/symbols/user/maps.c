// SPDX-License-Identifier: MIT
/*
 * A big build has a million spaces, so each takes 32 bytes of memory once all are added, and its
 * maps none. A timeline would take three times as much.
 *
 * A look-up goes on through the spaces that its own was forked from. A space that has most of its
 * parent's descendants continues the parent's line, and all that is handed down one line is
 * searched at once. Each line that a look-up leaves doubles the descendants, so it meets few.
 */
#include "symbols/user/maps.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/search.h"
#include "symbols/user/map_store.h"

#define RECENT_VIEWS 256

/* What a process has between one fork or exec and the next. */
struct space {
	uint64_t since;
	uint32_t process;
	uint32_t latest_map;       /* its own, or else the latest that it inherited, or 0 */
	struct map_view inherited; /* what it was born with */
};

struct recent_view {
	uint64_t first; /* the times between which it holds */
	uint64_t last;
	struct map_view view;
	uint32_t process;
	bool is_set;
};

struct maps {
	struct context *ctx;
	struct map_store store;
	ARRAY(struct space) spaces;
	struct table latest_space; /* by process, until the seal */

	/* From the first look-up, all spaces by process and then by age. */
	uint32_t *sorted;
	/* By space: the first of its line, but for that one the last. */
	uint32_t *line_ends;
	struct recent_view recent[RECENT_VIEWS];
};

static const struct map_view no_view = { .space = NO_INDEX };

struct maps *maps_new(struct context *ctx)
{
	struct maps *maps = allocate(ctx, 1, sizeof(*maps));

	if (maps)
		maps->ctx = ctx;
	return maps;
}

void maps_free(struct maps *maps)
{
	if (!maps)
		return;
	map_store_free(&maps->store);
	free(maps->spaces.items);
	table_free(&maps->latest_space);
	free(maps->sorted);
	free(maps->line_ends);
	free(maps);
}

static int begin_space(struct maps *maps, uint32_t process, uint64_t time,
		       struct map_view inherited)
{
	struct space space = { time, process, inherited.map_count, inherited };

	if (maps->spaces.count == LIMIT_THREADS)
		return fail_limit_with(maps->ctx, "processes", LIMIT_THREADS,
				       "add --no-stacks, and leave out --samples");
	if (array_push(maps->ctx, &maps->spaces, space) < 0)
		return -1;
	return table_set(maps->ctx, &maps->latest_space, process, maps->spaces.count - 1);
}

static bool has_own_maps(const struct space *space)
{
	return space->latest_map != space->inherited.map_count;
}

static struct map_chain own_maps(const struct space *space)
{
	return (struct map_chain){ space->latest_map, space->inherited.map_count };
}

int maps_fork(struct maps *maps, uint32_t process, uint32_t parent, uint64_t time)
{
	struct map_view view = { .space = table_get(&maps->latest_space, parent) };

	if (view.space != NO_INDEX) {
		const struct space *space = &maps->spaces.items[view.space];

		view.map_count = space->latest_map;
		/* A parent that has mapped nothing need not count as a generation. */
		if (!has_own_maps(space))
			view = space->inherited;
	}
	return begin_space(maps, process, time, view);
}

int maps_exec(struct maps *maps, uint32_t process, uint64_t time)
{
	return begin_space(maps, process, time, no_view);
}

int maps_add(struct maps *maps, uint32_t process, const struct map *map)
{
	uint32_t space = table_get(&maps->latest_space, process);

	if (space == NO_INDEX) {
		space = (uint32_t)maps->spaces.count;
		if (maps_exec(maps, process, 0) < 0)
			return -1;
	}
	return map_store_add(maps->ctx, &maps->store, map, &maps->spaces.items[space].latest_map);
}

void maps_seal(struct maps *maps)
{
	table_free(&maps->latest_space);
}

static int by_process_and_age(const void *left, const void *right, void *all)
{
	const struct space *spaces = all;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	if (spaces[a].process != spaces[b].process)
		return COMPARE(spaces[a].process, spaces[b].process);
	return COMPARE(a, b);
}

static int sort_spaces(struct maps *maps)
{
	maps->sorted = allocate(maps->ctx, maps->spaces.count, sizeof(*maps->sorted));
	if (!maps->sorted)
		return -1;
	for (uint32_t i = 0; i < maps->spaces.count; i++)
		maps->sorted[i] = i;
	qsort_r(maps->sorted, maps->spaces.count, sizeof(*maps->sorted), by_process_and_age,
		maps->spaces.items);
	return 0;
}

/* A parent comes before its children. */
static int find_lines_of_descent(struct maps *maps)
{
	const struct space *spaces = maps->spaces.items;
	uint32_t count = (uint32_t)maps->spaces.count;
	uint32_t *ends = maps->line_ends = allocate(maps->ctx, count, sizeof(*ends));
	uint32_t *descendants = ends ? allocate(maps->ctx, count, sizeof(*descendants)) : NULL;

	if (!descendants)
		return -1;
	for (uint32_t i = count; i-- > 0;)
		if (spaces[i].inherited.space != NO_INDEX)
			descendants[spaces[i].inherited.space] += descendants[i] + 1;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t parent = spaces[i].inherited.space, first = i;

		if (parent != NO_INDEX && 2 * descendants[i] >= descendants[parent])
			first = MIN(parent, ends[parent]);
		ends[i] = first;
		ends[first] = i;
	}
	free(descendants);
	return 0;
}

struct moment {
	const struct space *spaces;
	uint32_t process;
	uint64_t time;
};

static bool has_begun(const void *index, const void *key)
{
	const struct moment *moment = key;
	const struct space *space = &moment->spaces[*(const uint32_t *)index];

	return space->process != moment->process ? space->process < moment->process
						 : space->since <= moment->time;
}

/* The space that the process had at `time`, and for how long. */
static struct recent_view find_space(const struct maps *maps, uint32_t process, uint64_t time)
{
	struct recent_view found = {
		.last = UINT64_MAX, .view = no_view, .process = process, .is_set = true
	};
	const struct space *spaces = maps->spaces.items;
	const uint32_t *sorted = maps->sorted;
	struct moment moment = { spaces, process, time };
	size_t begun =
		count_before(sorted, maps->spaces.count, sizeof(*sorted), has_begun, &moment);

	if (begun && spaces[sorted[begun - 1]].process == process) {
		found.view.space = sorted[begun - 1];
		found.first = spaces[found.view.space].since;
	}
	if (begun < maps->spaces.count && spaces[sorted[begun]].process == process)
		found.last = spaces[sorted[begun]].since - 1;
	return found;
}

static NO_INLINE int find_view(struct maps *maps, uint32_t process, uint64_t time,
			       struct recent_view *recent)
{
	struct recent_view found;
	const struct space *space;

	if (!maps->sorted && (find_lines_of_descent(maps) < 0 || sort_spaces(maps) < 0))
		return -1;
	found = find_space(maps, process, time);
	space = found.view.space == NO_INDEX ? NULL : &maps->spaces.items[found.view.space];
	if (space && has_own_maps(space)) {
		const struct map_tree *tree =
			map_store_get(maps->ctx, &maps->store, own_maps(space));
		struct map_period period;

		if (!tree)
			return -1;
		period = map_tree_period(tree, time);
		found.first = MAX(found.first, period.first);
		found.last = MIN(found.last, period.last);
		found.view.map_count = period.map_count;
	}
	*recent = found;
	return 0;
}

struct map_view maps_inherited(const struct maps *maps, struct map_view view, uint32_t *parent)
{
	if (view.space != NO_INDEX)
		view = maps->spaces.items[view.space].inherited;
	*parent = view.space == NO_INDEX ? 0 : maps->spaces.items[view.space].process;
	return view;
}

int maps_view(struct maps *maps, uint32_t process, uint64_t time, struct map_view *view)
{
	struct recent_view *recent = &maps->recent[process % RECENT_VIEWS];

	if (unlikely(!recent->is_set || recent->process != process || time < recent->first ||
		     time > recent->last) &&
	    find_view(maps, process, time, recent) < 0)
		return -1;
	*view = recent->view;
	return 0;
}

static int find_in_chain(struct maps *maps, struct map_chain chain, uint32_t map_count,
			 uint64_t address, struct map *map)
{
	const struct map_tree *tree;
	const struct map *found;

	if (map_count <= chain.after)
		return 0;
	tree = map_store_get(maps->ctx, &maps->store, chain);
	if (!tree)
		return -1;
	found = map_tree_find(tree, map_count, address);
	if (found)
		*map = *found;
	return found != NULL;
}

int maps_find(struct maps *maps, struct map_view view, uint64_t address, struct map *map)
{
	const struct space *spaces = maps->spaces.items;
	int found = 0;

	while (!found && view.space != NO_INDEX) {
		const struct space *space = &spaces[view.space];
		uint32_t first = MIN(view.space, maps->line_ends[view.space]);
		struct map_chain handed_down = { spaces[maps->line_ends[first]].inherited.map_count,
						 spaces[first].inherited.map_count };

		found = find_in_chain(maps, own_maps(space), view.map_count, address, map);
		if (!found)
			found = find_in_chain(maps, handed_down, space->inherited.map_count,
					      address, map);
		view = spaces[first].inherited;
	}
	return found;
}
