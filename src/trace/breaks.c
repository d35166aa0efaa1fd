// SPDX-License-Identifier: MIT
#include "trace/breaks.h"

#include <stdlib.h>

#include "base/search.h"

/* Past this many, a new period is joined to its CPU's last, which errs on the safe side. */
#define MOST_PERIODS (1U << 18)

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
	struct period period = { last_event, MAX(time, add_saturating(last_event, 1)) };
	period_array *own = &breaks->by_cpu[cpu];
	struct period *last = own->count ? &own->items[own->count - 1] : NULL;

	/* The recording was whole up to the end of a run, however long the CPU had been quiet. */
	if (!breaks->trace->lost)
		period.from = period.until - 1;
	if (last && (period.from < last->until || breaks->count >= MOST_PERIODS)) {
		last->until = MAX(last->until, period.until);
		return 0;
	}
	breaks->count++;
	return array_push(ctx, own, period);
}

int breaks_end_cpu(struct context *ctx, struct breaks *breaks, uint32_t cpu, uint64_t last_event)
{
	for (size_t i = 0; i < breaks->by_cpu[cpu].count; i++) {
		struct period *period = &breaks->by_cpu[cpu].items[i];

		/* Where no event follows a loss, nothing shows that it ended. */
		if (last_event <= period->from && breaks->trace->lost)
			period->until = UINT64_MAX;
		if (array_push(ctx, &breaks->all, *period) < 0)
			return -1;
	}
	return 0;
}

static int by_start(const void *left, const void *right)
{
	const struct period *a = left, *b = right;

	return COMPARE(a->from, b->from);
}

void breaks_seal(struct breaks *breaks)
{
	period_array *all = &breaks->all;
	size_t kept = 0;

	array_sort(all, by_start);
	for (size_t i = 0; i < all->count; i++) {
		struct period *last = kept ? &all->items[kept - 1] : NULL;

		if (last && all->items[i].from < last->until)
			last->until = MAX(last->until, all->items[i].until);
		else
			all->items[kept++] = all->items[i];
	}
	all->count = kept;
}

static bool is_over_by(const void *period, const void *time)
{
	return ((const struct period *)period)->until <= *(const uint64_t *)time;
}

size_t breaks_next(const period_array *periods, uint64_t time)
{
	return array_count_before(periods, is_over_by, &time);
}

bool breaks_between(const struct breaks *breaks, uint32_t cpu, uint64_t from, uint64_t until)
{
	const period_array *periods = cpu == ANY_CPU ? &breaks->all : &breaks->by_cpu[cpu];
	size_t next = breaks_next(periods, from);

	return next < periods->count && periods->items[next].from < until;
}

void breaks_free(struct breaks *breaks)
{
	for (uint32_t cpu = 0; breaks->by_cpu && cpu < breaks->trace->cpu_count; cpu++)
		free(breaks->by_cpu[cpu].items);
	free(breaks->by_cpu);
	free(breaks->all.items);
}
