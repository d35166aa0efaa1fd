// SPDX-License-Identifier: MIT
#include "perf/sightings.h"

#include <stdlib.h>

struct sighting *sightings_add(struct context *ctx, struct sightings *sightings, int32_t tid)
{
	struct sighting sighting = { .tid = tid, .first_time = UINT64_MAX };
	size_t index = sightings->all.count;

	sightings->recent = NULL; /* it is about to move */
	if (index == LIMIT_THREADS) {
		(void)fail_limit(ctx, "threads", LIMIT_THREADS);
		return NULL;
	}
	if (array_push(ctx, &sightings->all, sighting) < 0 ||
	    table_set(ctx, &sightings->by_tid, (uint32_t)tid, index) < 0)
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
	table_free(&sightings->by_tid);
	memset(sightings, 0, sizeof(*sightings));
}
