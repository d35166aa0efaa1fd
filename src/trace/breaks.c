// SPDX-License-Identifier: MIT
#include "trace/breaks.h"

#include <stdlib.h>

#include "base/search.h"

/* Past this many, a new interval is joined to its CPU's last, which errs on the safe side. */
#define MOST_INTERVALS (1U << 18)

int breaks_init(struct context *ctx, struct breaks *breaks, const struct trace *trace)
{
	*breaks = (struct breaks){
		.trace = trace, .by_cpu = allocate(ctx, trace->cpu_count, sizeof(*breaks->by_cpu))
	};
	return breaks->by_cpu ? 0 : -1;
}

int breaks_add(struct context *ctx, struct breaks *breaks, uint32_t cpu, uint64_t last_event,
	       uint64_t time)
{
	struct interval interval = { last_event, MAX(time, add_saturating(last_event, 1)) };
	interval_array *own = &breaks->by_cpu[cpu];

	/* The recording was whole up to the end of a run, however long the CPU had been quiet. */
	if (!breaks->trace->lost)
		interval.from = interval.until - 1;
	if (own->count) {
		struct interval *last = &own->items[own->count - 1];

		if (interval.from < last->until || breaks->count >= MOST_INTERVALS) {
			last->until = MAX(last->until, interval.until);
			return 0;
		}
	}
	breaks->count++;
	return array_push(ctx, own, interval);
}

int breaks_end_cpu(struct context *ctx, struct breaks *breaks, uint32_t cpu, uint64_t last_event)
{
	for (size_t i = 0; i < breaks->by_cpu[cpu].count; i++) {
		struct interval *interval = &breaks->by_cpu[cpu].items[i];

		/* Where no event follows a loss, nothing shows that it ended. */
		if (last_event <= interval->from && breaks->trace->lost)
			interval->until = NEVER;
		if (array_push(ctx, &breaks->all, *interval) < 0)
			return -1;
	}
	return 0;
}

static int by_start(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return COMPARE(a->from, b->from);
}

void breaks_seal(struct breaks *breaks)
{
	interval_array *all = &breaks->all;
	size_t kept = 0;

	array_sort(all, by_start);
	for (size_t i = 0; i < all->count; i++) {
		struct interval *last = kept ? &all->items[kept - 1] : NULL;

		if (last && all->items[i].from < last->until)
			last->until = MAX(last->until, all->items[i].until);
		else
			all->items[kept++] = all->items[i];
	}
	all->count = kept;
}

static bool is_over_by(const void *interval, const void *time)
{
	return ((const struct interval *)interval)->until <= *(const uint64_t *)time;
}

size_t breaks_next(const interval_array *intervals, uint64_t time)
{
	return array_count_before(intervals, is_over_by, &time);
}

bool breaks_between(const struct breaks *breaks, uint32_t cpu, uint64_t from, uint64_t until)
{
	const interval_array *intervals = cpu == ANY_CPU ? &breaks->all : &breaks->by_cpu[cpu];
	size_t next = breaks_next(intervals, from);

	return next < intervals->count && intervals->items[next].from < until;
}

void breaks_free(struct breaks *breaks)
{
	for (uint32_t cpu = 0; breaks->by_cpu && cpu < breaks->trace->cpu_count; cpu++)
		free(breaks->by_cpu[cpu].items);
	free(breaks->by_cpu);
	free(breaks->all.items);
}
