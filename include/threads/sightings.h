// SPDX-License-Identifier: MIT
/*
 * Which threads the samples and switch records show, and when. perf's own fields hold the ids of
 * the PID namespace that perf ran in, while payloads hold the kernel's. A tracepoint sample has
 * both, and so pairs them.
 */
#ifndef THREADS_SIGHTINGS_H
#define THREADS_SIGHTINGS_H

#include "threads/threads.h"

/* No kernel gives out an id this high. */
#define PID_LIMIT (1U << 22)

/* A process and one of its threads, in perf's PID namespace. Both are 0 for a thread outside it. */
struct perf_ids {
	int32_t pid;
	int32_t tid;
};

/* A thread, as the samples or the switch records of one run show it. */
struct sighting {
	uint64_t first_time;
	uint64_t last_time;
	struct perf_ids ids;
	int32_t tid; /* the kernel's id if these are tracepoint samples, or 0 */
	uint16_t run;
	bool has_switches;
};

/* What payloads say of one of the kernel's thread ids. */
struct payload_id {
	struct sighting sighting; /* in the run that is being read, if its `ids` are set */
	uint32_t holder;          /* the life that threads_list() names the id after, or NO_INDEX */
	uint64_t name_time;
	char name[COMM_SIZE]; /* the latest in a scheduler event; need not end in NUL */
};

/* Zeroed, it is empty. */
struct sightings {
	ARRAY(struct sighting) all;
	struct table by_perf_tid; /* and run; of those without a kernel id */

	ARRAY(struct payload_id) payload_ids;
	/* Where each is. Nearly every event asks, so the ids up to PID_LIMIT need no hashing. */
	uint32_t *index_plus_one;
	struct table other_ids;
	struct payload_id *recent; /* the next event is mostly of the same thread; may be NULL */
	bool saw_outsider;         /* a thread that perf had no id for */
};

/* Takes in the thread of a switch record, or of a sample that has no payload. */
MUST_CHECK int sightings_add(struct context *ctx, struct sightings *sightings, uint16_t run,
			     struct perf_ids ids, uint64_t time, bool is_switch);
/* The thread's sighting if it has switch records in that run, or NULL. */
const struct sighting *sightings_of_followed(const struct sightings *sightings, uint16_t run,
					     int32_t perf_tid);

struct payload_id *sightings_find_or_add_id(struct context *ctx, struct sightings *sightings,
					    int32_t tid);

/* Adds the id if it is new. The result is valid until the next call. */
static HOT_INLINE struct payload_id *sightings_payload_id(struct context *ctx,
							  struct sightings *sightings, int32_t tid)
{
	if ((uint32_t)tid < PID_LIMIT && sightings->index_plus_one &&
	    sightings->index_plus_one[tid])
		return &sightings->payload_ids.items[sightings->index_plus_one[tid] - 1];
	return sightings_find_or_add_id(ctx, sightings, tid);
}

/* Takes in the thread of a tracepoint sample, and returns what is known of its id, or NULL. */
static HOT_INLINE struct payload_id *sightings_add_pair(struct context *ctx,
							struct sightings *sightings, int32_t tid,
							struct perf_ids ids, uint64_t time)
{
	struct payload_id *id = sightings->recent;

	if (!id || id->sighting.tid != tid) {
		id = sightings->recent = sightings_payload_id(ctx, sightings, tid);
		if (!id)
			return NULL;
	}
	if (ids.tid > 0) {
		if (unlikely(time < id->sighting.first_time))
			id->sighting.first_time = time;
		if (time >= id->sighting.last_time) {
			id->sighting.last_time = time;
			if (unlikely(id->sighting.ids.tid != ids.tid))
				id->sighting.ids = ids;
		}
	} else if (ids.tid == 0 && tid > 0) {
		sightings->saw_outsider = true;
	}
	return id;
}

static HOT_INLINE void payload_id_take_name(struct payload_id *id, struct span name, uint64_t time)
{
	if (time < id->name_time || !name.size || !name.data[0])
		return;
	id->name_time = time;
	if (name.size >= COMM_SIZE)
		memcpy(id->name, name.data, COMM_SIZE);
	else
		memcpy(memset(id->name, 0, COMM_SIZE), name.data, name.size);
}

/* Whether perf's ids differ from the kernel's in the run that is being read. */
bool sightings_show_namespace(const struct sightings *sightings);
/* Moves the pairs of that run to `all`. */
MUST_CHECK int sightings_end_run(struct context *ctx, struct sightings *sightings, uint16_t run);
/* Frees all that sightings_of_followed() does not need. */
void sightings_trim(struct sightings *sightings);
void sightings_free(struct sightings *sightings);

#endif
