// SPDX-License-Identifier: MIT
#include "perf/survey/lanes.h"

#include <stdlib.h>

int lanes_note(struct context *ctx, struct lanes *lanes, int32_t tid, uint64_t time, bool is_event)
{
	size_t index = table_get(&lanes->by_tid, (uint32_t)tid);
	struct lane_claim *claim;

	if (index == NO_INDEX) {
		index = lanes->claims.count;
		if (index == LIMIT_THREADS)
			return fail_limit(ctx, "threads", LIMIT_THREADS);
		if (array_push(ctx, &lanes->claims,
			       (struct lane_claim){ .tid = tid, .first_time = time }) < 0 ||
		    table_set(ctx, &lanes->by_tid, (uint32_t)tid, index) < 0)
			return -1;
	}
	claim = &lanes->claims.items[index];
	claim->events += is_event;
	claim->first_time = MIN(claim->first_time, time);
	claim->last_time = MAX(claim->last_time, time);
	return 0;
}

static int by_first_time(const void *left, const void *right)
{
	const struct lane_claim *a = left, *b = right;

	return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
					      : COMPARE(a->tid, b->tid);
}

/* The lowest free lane. One is taken until 1 ns after its last event, where a gap may come. */
static uint32_t free_lane(const struct trace *trace, uint32_t first_lane, uint64_t time)
{
	uint32_t lane = first_lane;

	while (lane < trace->cpu_count &&
	       add_saturating(trace->cpu_stats[lane].last_time, 1) >= time)
		lane++;
	return lane;
}

int lanes_lay_out(struct context *ctx, struct lanes *lanes, struct trace *trace, bool has_cpus)
{
	uint32_t first_lane = has_cpus ? trace->cpu_count : 0;

	if (!lanes->claims.count)
		return 0;
	array_sort(&lanes->claims, by_first_time);
	trace->cpu_count = first_lane;
	for (size_t i = 0; i < lanes->claims.count; i++) {
		struct lane_claim *claim = &lanes->claims.items[i];
		struct cpu_stats *stats;

		claim->lane = free_lane(trace, first_lane, claim->first_time);
		if (claim->lane == LIMIT_CPUS)
			return fail(ctx, ERROR_LIMIT,
				    "its samples have no CPU, and more than %u threads need a lane "
				    "at once; record with `perf record --sample-cpu`",
				    LIMIT_CPUS);
		stats = &trace->cpu_stats[claim->lane];
		if (claim->lane == trace->cpu_count) {
			*stats = (struct cpu_stats){ .first_time = claim->first_time };
			trace->cpu_count++;
		}
		stats->events += claim->events;
		stats->last_time = claim->last_time;
		if (table_set(ctx, &lanes->by_tid, (uint32_t)claim->tid, i) < 0 ||
		    checkpoint(ctx, 0) < 0)
			return -1;
	}
	trace->lane_count = trace->cpu_count - first_lane;
	return 0;
}

uint32_t lanes_find(const struct lanes *lanes, int32_t tid)
{
	uint32_t index = table_get(&lanes->by_tid, (uint32_t)tid);

	return index == NO_INDEX ? NO_INDEX : lanes->claims.items[index].lane;
}

void lanes_free(struct lanes *lanes)
{
	free(lanes->claims.items);
	table_free(&lanes->by_tid);
}
