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

int breaks_add(struct context *ctx, struct breaks *breaks, uint32_t cpu, struct interval interval)
{
	interval_array *own = &breaks->by_cpu[cpu];

	interval.until = MAX(interval.until, add_saturating(interval.from, 1));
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

static int by_start(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return COMPARE(a->from, b->from);
}

int breaks_seal(struct context *ctx, struct breaks *breaks)
{
	interval_array *all = &breaks->all;
	size_t kept = 0;

	for (uint32_t cpu = 0; cpu < breaks->trace->cpu_count; cpu++)
		for (size_t i = 0; i < breaks->by_cpu[cpu].count; i++)
			if (array_push(ctx, all, breaks->by_cpu[cpu].items[i]) < 0)
				return -1;
	array_sort(all, by_start);
	for (size_t i = 0; i < all->count; i++) {
		struct interval *last = kept ? &all->items[kept - 1] : NULL;

		if (last && all->items[i].from < last->until)
			last->until = MAX(last->until, all->items[i].until);
		else
			all->items[kept++] = all->items[i];
	}
	all->count = kept;
	return 0;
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
