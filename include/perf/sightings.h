// SPDX-License-Identifier: MIT
/*
 * The threads that payloads mention. Payloads hold the kernel's ids, while perf's own records hold
 * those of the PID namespace that perf ran in. A tracepoint sample has both, and so pairs them.
 */
#ifndef PERF_SIGHTINGS_H
#define PERF_SIGHTINGS_H

#include "perf/sample.h"

#define COMM_SIZE 16
#define PID_LIMIT (1U << 22)

struct sighting {
	int32_t tid;
	int32_t perf_tid;    /* 0 until a sample pairs it */
	uint64_t first_time; /* of the samples that paired it */
	uint64_t last_time;
	uint64_t name_time;
	char name[COMM_SIZE]; /* the latest in a scheduler event; need not end in NUL */
};

/* Zeroed, it is empty. */
struct sightings {
	ARRAY(struct sighting) all;
	/* Where each is in `all`. An array for the ids that a kernel gives out: it stays in cache.
	 */
	uint32_t *index_plus_one;
	struct table other_ids;
	struct sighting *recent; /* a thread's events come in runs; may be NULL */
	bool saw_outsider;       /* a thread that perf had no id for */
};

struct sighting *sightings_find_or_add(struct context *ctx, struct sightings *sightings,
				       int32_t tid);

static HOT_INLINE struct sighting *sightings_get(struct context *ctx, struct sightings *sightings,
						 int32_t tid)
{
	if ((uint32_t)tid < PID_LIMIT && sightings->index_plus_one &&
	    sightings->index_plus_one[tid])
		return &sightings->all.items[sightings->index_plus_one[tid] - 1];
	return sightings_find_or_add(ctx, sightings, tid);
}

static HOT_INLINE void sighting_take_name(struct sighting *sighting, const struct field *field,
					  const struct sample *sample, bool big_endian)
{
	struct span name;

	if (!field || sample->time < sighting->name_time ||
	    !field_bytes(field, sample->payload, big_endian, &name) || !name.size || !name.data[0])
		return;
	sighting->name_time = sample->time;
	if (name.size >= COMM_SIZE)
		memcpy(sighting->name, name.data, COMM_SIZE);
	else
		memcpy(memset(sighting->name, 0, COMM_SIZE), name.data, name.size);
}

/* Takes in a tracepoint sample whose format is known. */
static HOT_INLINE int sightings_note(struct context *ctx, struct sightings *sightings,
				     const struct sample *sample, bool big_endian)
{
	const struct format *format = sample->attr->format;
	int32_t tid = sample_payload_tid(sample, big_endian);
	int32_t perf_tid = sample_tid(sample, big_endian);
	struct sighting *sighting = sightings->recent;
	uint64_t subject;

	if (!sighting || sighting->tid != tid) {
		sighting = sightings->recent = sightings_get(ctx, sightings, tid);
		if (!sighting)
			return -1;
	}
	if (perf_tid > 0) {
		if (unlikely(sample->time < sighting->first_time))
			sighting->first_time = sample->time;
		if (sample->time >= sighting->last_time) {
			sighting->last_time = sample->time;
			sighting->perf_tid = perf_tid;
		}
	} else if (perf_tid == 0 && tid > 0) {
		sightings->saw_outsider = true;
	}
	if (format->role == ROLE_OTHER ||
	    !field_number(format->subject_tid, sample->payload, big_endian, &subject))
		return 0;
	sighting_take_name(sighting, format->current_name, sample, big_endian);
	sighting = sightings_get(ctx, sightings, (int32_t)subject);
	if (!sighting)
		return -1;
	if (format->role == ROLE_SWITCH)
		sightings->recent = sighting;
	sighting_take_name(sighting, format->subject_name, sample, big_endian);
	return 0;
}

/* Whether perf's ids differ from the kernel's. */
bool sightings_show_namespace(const struct sightings *sightings);
void sightings_free(struct sightings *sightings);

#endif
