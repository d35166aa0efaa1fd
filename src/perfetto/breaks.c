// SPDX-License-Identifier: MIT
#include "perfetto/breaks.h"

#include <stdlib.h>

/* Past this many, a new stretch is joined to its CPU's last, which errs on the safe side. */
#define MOST_STRETCHES (1U << 18)

int breaks_init(struct context *ctx, struct breaks *breaks, const struct trace *trace)
{
	*breaks = (struct breaks){ .trace = trace,
				   .cpus = allocate(ctx, trace->cpu_count, sizeof(*breaks->cpus)) };
	return breaks->cpus ? 0 : -1;
}

static bool is_all_gaps(const struct trace *trace)
{
	return trace->has_gaps && !trace->lost;
}

int breaks_add(struct context *ctx, struct breaks *breaks, uint32_t cpu, uint64_t time)
{
	stretch_array *own = &breaks->cpus[cpu].stretches;
	uint64_t from = breaks->cpus[cpu].last_event;
	uint64_t until = MAX(time, add_saturating(from, 1));

	/* The recording was whole up to a gap, however long the CPU had been quiet. */
	if (is_all_gaps(breaks->trace))
		from = until - 1;
	if (own->count) {
		struct stretch *last = &own->items[own->count - 1];

		if (from < last->until || breaks->count >= MOST_STRETCHES) {
			last->until = MAX(last->until, until);
			return 0;
		}
	}
	breaks->count++;
	return array_push(ctx, own, (struct stretch){ from, until });
}

static int by_start(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return COMPARE(a->from, b->from);
}

int breaks_seal(struct context *ctx, struct breaks *breaks)
{
	stretch_array *all = &breaks->all;
	size_t kept = 0;

	for (uint32_t cpu = 0; cpu < breaks->trace->cpu_count; cpu++) {
		const struct cpu_breaks *own = &breaks->cpus[cpu];

		for (size_t i = 0; i < own->stretches.count; i++) {
			struct stretch *stretch = &own->stretches.items[i];

			/* Where no event follows a loss, nothing shows that it ended. */
			if (own->last_event <= stretch->from && !is_all_gaps(breaks->trace))
				stretch->until = UINT64_MAX;
			if (array_push(ctx, all, *stretch) < 0)
				return -1;
		}
	}
	array_sort(all, by_start);
	for (size_t i = 0; i < all->count; i++) {
		struct stretch *last = kept ? &all->items[kept - 1] : NULL;

		if (last && all->items[i].from < last->until)
			last->until = MAX(last->until, all->items[i].until);
		else
			all->items[kept++] = all->items[i];
	}
	all->count = kept;
	return 0;
}

size_t breaks_next(const stretch_array *list, uint64_t time)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle].until <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool breaks_between(const struct breaks *breaks, uint32_t cpu, uint64_t from, uint64_t until)
{
	const stretch_array *list = cpu == ANY_CPU ? &breaks->all : &breaks->cpus[cpu].stretches;
	size_t next = breaks_next(list, from);

	return next < list->count && list->items[next].from < until;
}

void breaks_free(struct breaks *breaks)
{
	for (uint32_t cpu = 0; breaks->cpus && cpu < breaks->trace->cpu_count; cpu++)
		free(breaks->cpus[cpu].stretches.items);
	free(breaks->cpus);
	free(breaks->all.items);
}
