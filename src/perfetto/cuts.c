// SPDX-License-Identifier: MIT
#include "perfetto/cuts.h"

#include <stdlib.h>

/* What finds no room counts as cut, which errs on the safe side. */
#define MOST_NOTES (1U << 18)

enum place {
	BEFORE_BREAK,
	IN_BREAK,
	AFTER_ALL_BREAKS
};

/* An exec that changes its thread's id cuts the call, which returns under the new id. */
static bool ends_in_exec(const struct cuts *cuts, int32_t tid, uint64_t time)
{
	const struct thread *thread = threads_find(&cuts->setup->trace->threads, tid, time);

	return thread && thread->ends_in_exec;
}

/* Sets `key` to the thread, the kind and the next break. */
static enum place place_of(const struct cuts *cuts, enum cut_kind kind, int32_t tid, uint64_t time,
			   uint64_t *key)
{
	const interval_array *all = &cuts->setup->breaks->all;
	size_t next = breaks_next(all, time);

	*key = (uint64_t)(uint32_t)tid << 32 | next << 1 | kind;
	if (next < all->count)
		return all->items[next].from < time ? IN_BREAK : BEFORE_BREAK;
	return kind == CUT_CALL && ends_in_exec(cuts, tid, time) ? BEFORE_BREAK : AFTER_ALL_BREAKS;
}

int cuts_note(struct cuts *cuts, enum cut_kind kind, int32_t tid, uint64_t time)
{
	struct context *ctx = cuts->setup->ctx;
	uint32_t index;
	uint64_t key;

	if (place_of(cuts, kind, tid, time, &key) != BEFORE_BREAK)
		return 0;
	index = table_get(&cuts->by_thread_and_break, key);
	if (index != NO_INDEX) {
		cuts->last_times.items[index] = MAX(cuts->last_times.items[index], time);
		return 0;
	}
	if (cuts->last_times.count == MOST_NOTES)
		return 0;
	if (array_push(ctx, &cuts->last_times, time) < 0)
		return -1;
	return table_set(ctx, &cuts->by_thread_and_break, key, cuts->last_times.count - 1);
}

bool cuts_include(const struct cuts *cuts, enum cut_kind kind, int32_t tid, uint64_t time)
{
	uint64_t key;
	enum place place = place_of(cuts, kind, tid, time, &key);
	uint32_t index;

	if (place != BEFORE_BREAK)
		return place == IN_BREAK;
	index = table_get(&cuts->by_thread_and_break, key);
	return index == NO_INDEX || cuts->last_times.items[index] <= time;
}

void cuts_free(struct cuts *cuts)
{
	free(cuts->last_times.items);
	table_free(&cuts->by_thread_and_break);
}
