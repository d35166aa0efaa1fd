// SPDX-License-Identifier: MIT
#include "perf/sightings.h"

#include <stdlib.h>

static int index_last(struct context *ctx, struct sightings *sightings, uint32_t tid)
{
	if (tid >= PID_LIMIT)
		return table_set(ctx, &sightings->other_ids, tid, sightings->all.count - 1);
	if (!sightings->index_plus_one &&
	    !(sightings->index_plus_one = allocate(ctx, PID_LIMIT, sizeof(uint32_t))))
		return -1;
	sightings->index_plus_one[tid] = (uint32_t)sightings->all.count;
	return 0;
}

struct sighting *sightings_find_or_add(struct context *ctx, struct sightings *sightings,
				       int32_t tid)
{
	struct sighting sighting = { .tid = tid, .first_time = UINT64_MAX };
	size_t index = table_get(&sightings->other_ids, (uint32_t)tid);

	if (index != NO_INDEX)
		return &sightings->all.items[index];
	index = sightings->all.count;

	sightings->recent = NULL; /* it is about to move */
	if (index == LIMIT_THREADS) {
		(void)fail_limit(ctx, "threads", LIMIT_THREADS);
		return NULL;
	}
	if (array_push(ctx, &sightings->all, sighting) < 0 ||
	    index_last(ctx, sightings, (uint32_t)tid) < 0)
		return NULL;
	return &sightings->all.items[index];
}

/* By majority: an exec in a second thread swaps ids, and old kernels give a dying task id 0. */
bool sightings_show_namespace(const struct sightings *sightings)
{
	size_t same = 0, different = 0;

	for (size_t i = 0; i < sightings->all.count; i++) {
		const struct sighting *sighting = &sightings->all.items[i];

		same += sighting->perf_tid && sighting->perf_tid == sighting->tid;
		different += sighting->perf_tid && sighting->perf_tid != sighting->tid;
	}
	return different ? different >= same : sightings->saw_outsider && !same;
}

void sightings_free(struct sightings *sightings)
{
	free(sightings->all.items);
	free(sightings->index_plus_one);
	table_free(&sightings->other_ids);
	memset(sightings, 0, sizeof(*sightings));
}
