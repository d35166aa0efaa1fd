// SPDX-License-Identifier: MIT
/* Decodes sample records, and the trailer in which other records carry their time and CPU. */
#ifndef PERF_RECORDS_SAMPLE_H
#define PERF_RECORDS_SAMPLE_H

#include <inttypes.h>

#include "base/limits.h"
#include "perf/file/attrs.h"
#include "threads/sightings.h"
#include "trace/order.h"

struct sample {
	struct attr *attr;
	uint64_t time;
	uint32_t cpu;        /* NO_CPU if it has none */
	struct span payload; /* of a tracepoint */
	struct span used;    /* the record, without what follows the last field that matters */
};

/* What only some samples have. Each is empty where it is missing. */
struct sample_extras {
	struct span counters;  /* struct read_format */
	struct span callchain; /* 64-bit entries */
	struct span off_cpu;   /* u64 ids, period */
	struct span user_registers;
	struct span user_stack;
	bool dump_could_grow; /* it is full, and not of the largest size */
	bool is_32_bit;       /* the thread, by its registers */
};

/* 0 if the samples have none. perf also gives 0 to what it makes up, and means the first attr. */
static inline uint64_t sample_id_of(const struct attrs *attrs, struct span bytes, bool big_endian)
{
	size_t offset = attrs->all.items[0].sample.id;

	return offset && offset + 8 <= bytes.size ? load64(bytes.data + offset, big_endian) : 0;
}

static inline const struct sample_id *sample_find_id(const struct attrs *attrs, struct span bytes,
						     bool big_endian)
{
	return attrs_find_id(attrs, sample_id_of(attrs, bytes, big_endian));
}

/* Returns the reason to skip the sample, or -1. Of one that is skipped, only `attr` is set. */
MUST_CHECK int sample_decode(struct context *ctx, const struct attrs *attrs, struct span bytes,
			     bool big_endian, struct sample *sample, struct sample_extras *extras);

/*
 * The short way for a sound sample of a plain attr, with the result of sample_decode(). False
 * says nothing of the sample, only that it must go the long way.
 */
static HOT_INLINE bool sample_decode_plain(const struct plain_attrs *plain, struct span bytes,
					   bool big_endian, struct sample *sample)
{
	struct attr *attr;
	uint64_t slot;
	size_t start;

	if (!FAST_PATHS || unlikely(bytes.size < plain->id_offset + 8))
		return false;
	slot = (load64(bytes.data + plain->id_offset, big_endian) & plain->id_mask) -
	       plain->first_id;
	if (unlikely(slot >= plain->count || !(attr = plain->by_id[slot])))
		return false;
	start = plain->layout.fixed_size + 4U;
	if (unlikely(bytes.size < start + COMMON_SIZE ||
		     load32(bytes.data + start - 4, big_endian) != bytes.size - start ||
		     load16(bytes.data + start + COMMON_TYPE_OFFSET, big_endian) != attr->config))
		return false;
	*sample = (struct sample){
		.attr = attr,
		.time = load64(bytes.data + plain->layout.time, big_endian),
		.cpu = load32(bytes.data + plain->layout.cpu, big_endian),
		.payload = { bytes.data + start, bytes.size - start },
		.used = bytes,
	};
	return sample->cpu < LIMIT_CPUS;
}

/* Both are -1 if the thread was reaped, or the sample has no ids. */
static inline struct perf_ids sample_current_ids(const struct sample *sample, bool big_endian)
{
	const uint8_t *ids = sample->used.data + sample->attr->sample.tid;

	if (!sample->attr->sample.tid)
		return (struct perf_ids){ -1, -1 };
	return (struct perf_ids){ (int32_t)load32(ids, big_endian),
				  (int32_t)load32(ids + 4, big_endian) };
}

/* The kernel's own id, which only a tracepoint's payload has. */
static inline int32_t sample_payload_tid(const struct sample *sample, bool big_endian)
{
	return (int32_t)load32(sample->payload.data + COMMON_PID_OFFSET, big_endian);
}

static inline bool sample_is_in_user(const struct sample *sample, bool big_endian)
{
	return (record_misc(sample->used.data, big_endian) & MISC_MODE_MASK) == MISC_USER;
}

/* Where the sample comes in its CPU's order. Both passes ask this. */
static inline struct item sample_as_item(const struct sample *sample, uint16_t file)
{
	return (struct item){ ITEM_SAMPLE, sample->cpu, sample->time, file, sample->attr->backward,
			      sample->used };
}

/* What the two passes add up and compare, to notice a file that changes between them. */
static inline uint64_t sample_digest(uint64_t digest, const struct sample *sample)
{
	return digest * 3 + sample->time + sample->used.size + sample->cpu;
}

struct trailer {
	uint64_t time;               /* 0 if unknown */
	uint32_t cpu;                /* NO_INDEX if unknown */
	struct perf_ids ids;         /* -1 if unknown */
	const struct sample_id *sid; /* NULL if unknown */
};

/* `body` stands after the record's own fields, so that none of them is taken for the trailer. */
struct trailer trailer_decode(const struct attrs *attrs, struct cursor body);

#endif
