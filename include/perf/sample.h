// SPDX-License-Identifier: MIT
/* Decodes sample records, and the trailer in which other records carry their time and CPU. */
#ifndef PERF_SAMPLE_H
#define PERF_SAMPLE_H

#include <inttypes.h>

#include "base/limits.h"
#include "perf/attrs.h"

struct sample {
	struct attr *attr;
	uint64_t time;
	uint32_t cpu;
	struct span callchain; /* 64-bit entries */
	struct span payload;   /* of a tracepoint */
	struct span used;      /* the record, without what follows the last field that matters */
};

/* Passes over the READ field, and takes the callchain. */
void sample_take_variable_fields(struct sample *sample, struct cursor *cursor);

static HOT_INLINE int sample_take_payload(struct context *ctx, struct sample *sample,
					  struct cursor *cursor)
{
	const struct attr *attr = sample->attr;
	uint16_t type;

	sample->payload = cursor_take(cursor, cursor_u32(cursor));
	if (unlikely(sample->payload.size < COMMON_SIZE))
		return fail(ctx, ERROR_DAMAGED, "a sample's payload does not fit its record");
	/* A size that has grown would swallow the records that follow. */
	if (unlikely(cursor->rest.size >= 8) && !(attr->sample_type & SAMPLE_AFTER_RAW))
		return fail(ctx, ERROR_DAMAGED, "a sample is longer than its fields");
	type = load16(sample->payload.data + COMMON_TYPE_OFFSET, cursor->big_endian);
	if (unlikely(type != attr->config))
		return fail(ctx, ERROR_DAMAGED,
			    "a sample of tracepoint %" PRIu64 " has the payload of tracepoint %u",
			    attr->config, type);
	return FATE_CONVERTED;
}

/* Sets `sample->attr`, and `*instance` where the id is known. */
static HOT_INLINE int sample_identify(struct context *ctx, const struct attrs *attrs,
				      struct span bytes, bool big_endian, struct sample *sample,
				      const struct instance **instance)
{
	size_t offset = attrs->all.items[0].sample.id;
	uint64_t id =
		offset && offset + 8 <= bytes.size ? load64(bytes.data + offset, big_endian) : 0;

	*instance = attrs_instance(attrs, id);
	/* Id 0 marks what perf made up itself, and means the first attr. */
	if (unlikely(!*instance) && id && attrs->all.count > 1)
		return fail(ctx, ERROR_DAMAGED,
			    "a sample has the id %" PRIu64 ", which no event has", id);
	sample->attr = &attrs->all.items[*instance ? (*instance)->attr : 0];
	if (unlikely(bytes.size < sample->attr->sample.fixed_size))
		return fail(ctx, ERROR_DAMAGED, "a sample is shorter than its fields");
	return 0;
}

/* Returns the sample's fate, or -1. Unless it is converted, only `sample->attr` is set. */
static HOT_INLINE int sample_decode(struct context *ctx, const struct attrs *attrs,
				    struct span bytes, bool big_endian, struct sample *sample)
{
	struct cursor cursor = cursor_over(bytes, big_endian);
	const struct instance *instance;
	const struct attr *attr;

	if (sample_identify(ctx, attrs, bytes, big_endian, sample, &instance) < 0)
		return -1;
	attr = sample->attr;
	if (unlikely(attr->fate != FATE_CONVERTED))
		return (int)attr->fate;
	if (unlikely(attrs->has_guests) && instance && instance->guest)
		return FATE_GUEST;
	if (unlikely(!attr->sample.cpu) && (!instance || instance->cpu == NO_INDEX))
		return FATE_NO_TIME_OR_CPU;
	sample->time = load64(bytes.data + attr->sample.time, big_endian);
	sample->cpu = attr->sample.cpu ? load32(bytes.data + attr->sample.cpu, big_endian)
				       : instance->cpu;
	if (unlikely(sample->cpu >= LIMIT_CPUS))
		return fail(ctx, ERROR_DAMAGED, "a sample is on CPU %u, and the limit is %u CPUs",
			    sample->cpu, LIMIT_CPUS);
	span_advance(&cursor.rest, attr->sample.fixed_size);
	sample->callchain = sample->payload = (struct span){ bytes.data, 0 };
	if (attr->sample_type & (SAMPLE_READ | SAMPLE_CALLCHAIN)) {
		/* Copies, so that the common case keeps its own in registers. */
		struct sample decoded = *sample;
		struct cursor moved = cursor;

		sample_take_variable_fields(&decoded, &moved);
		if (moved.overrun)
			return fail(ctx, ERROR_DAMAGED, "a sample is shorter than its fields");
		sample->callchain = decoded.callchain;
		cursor.rest = moved.rest;
	}
	if (attr->type != TYPE_TRACEPOINT) {
		/* A tracepoint that fires while a guest runs is still the host's. */
		if (misc_is_guest(load16(bytes.data + 4, big_endian)))
			return FATE_GUEST;
	} else if (sample_take_payload(ctx, sample, &cursor) < 0) {
		return -1;
	}
	sample->used = (struct span){ bytes.data, bytes.size - cursor.rest.size };
	return FATE_CONVERTED;
}

/* The id in perf's own namespace: 0 for a task outside it, -1 if reaped or not sampled. */
static inline int32_t sample_tid(const struct sample *sample, bool big_endian)
{
	size_t offset = sample->attr->sample.tid;

	return offset ? (int32_t)load32(sample->used.data + offset + 4, big_endian) : -1;
}

/* What the two passes add up and compare, to notice a file that changes between them. */
static inline uint64_t sample_digest(uint64_t digest, const struct sample *sample)
{
	return digest * 31 + sample->time + (sample->used.size << 16 | sample->cpu);
}

struct trailer {
	uint64_t time;                   /* 0 if unknown */
	uint32_t cpu;                    /* NO_INDEX if unknown */
	const struct instance *instance; /* NULL if unknown */
};

/* `body` stands after the record's own fields, so that none of them is taken for the trailer. */
struct trailer trailer_decode(const struct attrs *attrs, struct cursor body);

#endif
