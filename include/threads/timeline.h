// SPDX-License-Identifier: MIT
/* What an id stood for at a given time, for ids that are used again. Zeroed, it is empty. */
#ifndef THREADS_TIMELINE_H
#define THREADS_TIMELINE_H

#include "base/memory.h"
#include "base/table.h"

struct timeline_entry {
	uint64_t since;
	uint32_t id;
	uint32_t index;
};

struct timeline {
	ARRAY(struct timeline_entry) entries;
	struct table latest;
};

/* Calls come in time order, with rising indexes. */
MUST_CHECK int timeline_add(struct context *ctx, struct timeline *timeline, uint32_t id,
			    uint64_t since, size_t index);

/* The index last added for `id`, or NO_INDEX. */
static inline uint32_t timeline_latest(const struct timeline *timeline, uint32_t id)
{
	return table_get(&timeline->latest, id);
}

/* Ends the adding, and allows timeline_at(). */
void timeline_seal(struct timeline *timeline);
/* The index that `id` stood for at `time`, or else its first. The id was added. */
uint32_t timeline_at(const struct timeline *timeline, uint32_t id, uint64_t time);
void timeline_free(struct timeline *timeline);

#endif
