// SPDX-License-Identifier: MIT
#include "perfetto/calls/cut.h"

#include <stdlib.h>

/* An entry that finds no room counts as cut, which errs on the safe side. */
#define MOST_HALVES (1U << 18)

enum place {
	BEFORE_BREAK,
	IN_BREAK,
	AFTER_ALL_BREAKS
};

/* Sets `key` to the thread and the next break. */
static enum place place_of(const struct cut_calls *calls, const struct event *event, uint64_t *key)
{
	const interval_array *all = &calls->breaks->all;
	size_t next = breaks_next(all, event->time);

	*key = (uint64_t)(uint32_t)event->tid << 32 | next;
	if (next == all->count)
		return AFTER_ALL_BREAKS;
	return all->items[next].from < event->time ? IN_BREAK : BEFORE_BREAK;
}

int cut_calls_note(struct context *ctx, struct cut_calls *calls, const struct event *event)
{
	struct last_half half = { event->time, event->type == calls->entry };
	struct last_half *last;
	uint32_t index;
	uint64_t key;

	if ((!half.is_entry && event->type != calls->exit) ||
	    place_of(calls, event, &key) != BEFORE_BREAK)
		return 0;
	index = table_get(&calls->by_thread_and_break, key);
	if (index == NO_INDEX) {
		if (calls->halves.count == MOST_HALVES)
			return 0;
		return array_push(ctx, &calls->halves, half) < 0
			       ? -1
			       : table_set(ctx, &calls->by_thread_and_break, key,
					   calls->halves.count - 1);
	}
	last = &calls->halves.items[index];
	if (half.time > last->time || (half.time == last->time && half.is_entry))
		*last = half;
	return 0;
}

bool cut_calls_include(const struct cut_calls *calls, const struct event *entry)
{
	uint64_t key;
	enum place place = place_of(calls, entry, &key);
	uint32_t index;

	if (place != BEFORE_BREAK)
		return place == IN_BREAK;
	index = table_get(&calls->by_thread_and_break, key);
	return index == NO_INDEX || (calls->halves.items[index].is_entry &&
				     calls->halves.items[index].time == entry->time);
}

void cut_calls_free(struct cut_calls *calls)
{
	free(calls->halves.items);
	table_free(&calls->by_thread_and_break);
}
