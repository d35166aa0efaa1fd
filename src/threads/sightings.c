// SPDX-License-Identifier: MIT
#include "threads/sightings.h"

#include <stdlib.h>

#include "base/limits.h"

static uint64_t key_for(uint16_t run, int32_t perf_tid)
{
	return (uint64_t)run << 32 | (uint32_t)perf_tid;
}

int sightings_add(struct context *ctx, struct sightings *sightings, uint16_t run,
		  struct perf_ids ids, uint64_t time, bool is_switch)
{
	size_t index = table_get(&sightings->by_perf_tid, key_for(run, ids.tid));
	struct sighting *sighting;

	if (ids.tid <= 0)
		return 0;
	if (index == NO_INDEX) {
		struct sighting first = { .first_time = time, .ids = ids, .run = run };

		index = sightings->all.count;
		if (sightings->by_perf_tid.count == LIMIT_THREADS)
			return fail_limit(ctx, "threads", LIMIT_THREADS);
		if (array_push(ctx, &sightings->all, first) < 0 ||
		    table_set(ctx, &sightings->by_perf_tid, key_for(run, ids.tid), index) < 0)
			return -1;
	}
	sighting = &sightings->all.items[index];
	if (time < sighting->first_time) {
		sighting->first_time = time;
		sighting->ids = ids;
	}
	sighting->last_time = MAX(sighting->last_time, time);
	sighting->has_switches |= is_switch;
	return 0;
}

const struct sighting *sightings_of_followed(const struct sightings *sightings, uint16_t run,
					     int32_t perf_tid)
{
	uint32_t index = table_get(&sightings->by_perf_tid, key_for(run, perf_tid));

	return index != NO_INDEX && sightings->all.items[index].has_switches
		       ? &sightings->all.items[index]
		       : NULL;
}

static int add_id(struct context *ctx, struct sightings *sightings, int32_t tid)
{
	struct payload_id id = { .sighting = { .first_time = UINT64_MAX, .tid = tid },
				 .holder = NO_INDEX };
	size_t index = sightings->payload_ids.count;

	sightings->recent = NULL; /* it is about to move */
	if (index == LIMIT_THREADS)
		return fail_limit(ctx, "threads", LIMIT_THREADS);
	if (array_push(ctx, &sightings->payload_ids, id) < 0)
		return -1;
	if ((uint32_t)tid >= PID_LIMIT)
		return table_set(ctx, &sightings->other_ids, (uint32_t)tid, index);
	if (!sightings->index_plus_one &&
	    !(sightings->index_plus_one = allocate(ctx, PID_LIMIT, sizeof(uint32_t))))
		return -1;
	sightings->index_plus_one[tid] = (uint32_t)index + 1;
	return 0;
}

struct payload_id *sightings_find_or_add_id(struct context *ctx, struct sightings *sightings,
					    int32_t tid)
{
	size_t index = table_get(&sightings->other_ids, (uint32_t)tid);

	if (index == NO_INDEX) {
		index = sightings->payload_ids.count;
		if (add_id(ctx, sightings, tid) < 0)
			return NULL;
	}
	return &sightings->payload_ids.items[index];
}

/* By majority: an exec in a second thread swaps ids, and old kernels give a dying task id 0. */
bool sightings_show_namespace(const struct sightings *sightings)
{
	size_t same = 0, different = 0;

	for (size_t i = 0; i < sightings->payload_ids.count; i++) {
		const struct sighting *pair = &sightings->payload_ids.items[i].sighting;

		same += pair->ids.tid && pair->ids.tid == pair->tid;
		different += pair->ids.tid && pair->ids.tid != pair->tid;
	}
	return different ? different >= same : sightings->saw_outsider && !same;
}

int sightings_end_run(struct context *ctx, struct sightings *sightings, uint16_t run)
{
	sightings->saw_outsider = false;
	for (size_t i = 0; i < sightings->payload_ids.count; i++) {
		struct sighting *pair = &sightings->payload_ids.items[i].sighting;

		pair->run = run;
		if (pair->ids.tid && array_push(ctx, &sightings->all, *pair) < 0)
			return -1;
		*pair = (struct sighting){ .first_time = UINT64_MAX, .tid = pair->tid };
	}
	return 0;
}

void sightings_trim(struct sightings *sightings)
{
	struct sightings kept = { .by_perf_tid = sightings->by_perf_tid };

	if (kept.by_perf_tid.count)
		kept.all = sightings->all;
	else
		free(sightings->all.items);
	free(sightings->payload_ids.items);
	free(sightings->index_plus_one);
	table_free(&sightings->other_ids);
	*sightings = kept;
}

void sightings_free(struct sightings *sightings)
{
	sightings_trim(sightings);
	free(sightings->all.items);
	table_free(&sightings->by_perf_tid);
}
