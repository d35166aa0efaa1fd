// SPDX-License-Identifier: MIT
#include "perf/records/sample.h"

static size_t bytes_for(uint64_t read_format, uint64_t fields)
{
	return 8 * (size_t)__builtin_popcountll(read_format & fields);
}

static void skip_counter_values(struct cursor *cursor, uint64_t read_format)
{
	uint64_t counters = read_format & READ_GROUP ? cursor_u64(cursor) : 1;

	cursor_take(cursor, bytes_for(read_format, READ_ENABLED | READ_RUNNING));
	cursor_take_array(cursor, counters, 8 + bytes_for(read_format, READ_ID | READ_LOST));
}

static int fail_short(struct context *ctx)
{
	return fail(ctx, ERROR_DAMAGED, "a sample is shorter than its fields");
}

static int take_payload(struct context *ctx, struct sample *sample, struct cursor *cursor)
{
	const struct attr *attr = sample->attr;
	uint16_t type;

	sample->payload = cursor_take(cursor, cursor_u32(cursor));
	if (sample->payload.size < COMMON_SIZE)
		return fail(ctx, ERROR_DAMAGED, "a sample's payload does not fit its record");
	/* A size that has grown would swallow the records that follow. */
	if (cursor->rest.size >= 8 && !(attr->sample_type & SAMPLE_AFTER_RAW))
		return fail(ctx, ERROR_DAMAGED, "a sample is longer than its fields");
	type = load16(sample->payload.data + COMMON_TYPE_OFFSET, cursor->big_endian);
	if (type != attr->config)
		return fail(ctx, ERROR_DAMAGED,
			    "a sample of tracepoint %" PRIu64 " has the payload of tracepoint %u",
			    attr->config, type);
	return 0;
}

static int take_variable_fields(struct context *ctx, struct span bytes, bool big_endian,
				struct sample *sample)
{
	struct cursor cursor = cursor_over(bytes, big_endian);
	const struct attr *attr = sample->attr;

	cursor_take(&cursor, attr->sample.fixed_size);
	if (attr->sample_type & SAMPLE_READ)
		skip_counter_values(&cursor, attr->read_format);
	if (attr->sample_type & SAMPLE_CALLCHAIN)
		sample->callchain = cursor_take_array(&cursor, cursor_u64(&cursor), 8);
	if (cursor.overrun)
		return fail_short(ctx);
	if (attr->type == TYPE_TRACEPOINT && take_payload(ctx, sample, &cursor) < 0)
		return -1;
	sample->used = (struct span){ bytes.data, bytes.size - cursor.rest.size };
	return SKIP_NONE;
}

/*
 * SAMPLE, each as far as sample_type has it: u64 identifier, ip; u32 pid, tid; u64 time, addr, id,
 * stream_id; u32 cpu, res; u64 period; struct read_format values; u64 nr, ips[nr]; u32 size,
 * char data[size]; and the fields that follow the payload.
 */
int sample_decode(struct context *ctx, const struct attrs *attrs, struct span bytes,
		  bool big_endian, struct sample *sample)
{
	size_t offset = attrs->all.items[0].sample.id;
	uint64_t id =
		offset && offset + 8 <= bytes.size ? load64(bytes.data + offset, big_endian) : 0;
	const struct sample_id *sid = attrs_find_id(attrs, id);
	struct attr *attr = &attrs->all.items[sid ? sid->attr : 0];

	/* Id 0 marks what perf made up itself, and means the first attr. */
	if (!sid && id && attrs->all.count > 1)
		return fail(ctx, ERROR_DAMAGED,
			    "a sample has the id %" PRIu64 ", which no event has", id);
	if (bytes.size < attr->sample.fixed_size)
		return fail_short(ctx);
	*sample = (struct sample){ .attr = attr };
	if (attr->skip != SKIP_NONE)
		return (int)attr->skip;
	/* A tracepoint that fires while a guest runs is still the host's. */
	if ((sid && sid->guest) ||
	    (attr->type != TYPE_TRACEPOINT && misc_is_guest(record_misc(bytes.data, big_endian))))
		return SKIP_GUEST;
	if (!attr->sample.cpu && (!sid || sid->cpu == NO_INDEX))
		return SKIP_NO_TIME_OR_CPU;
	sample->time = load64(bytes.data + attr->sample.time, big_endian);
	sample->cpu =
		attr->sample.cpu ? load32(bytes.data + attr->sample.cpu, big_endian) : sid->cpu;
	if (sample->cpu >= LIMIT_CPUS)
		return fail(ctx, ERROR_DAMAGED, "a sample is on CPU %u, and the limit is %u CPUs",
			    sample->cpu, LIMIT_CPUS);
	return take_variable_fields(ctx, bytes, big_endian, sample);
}

/* struct sample_id, as far as sample_type has it: u32 pid, tid; u64 time, id, stream_id; u32 cpu,
 * res; u64 identifier. */
struct trailer trailer_decode(const struct attrs *attrs, struct cursor body)
{
	struct trailer trailer = { .cpu = NO_INDEX };
	struct trailer_layout layout = attrs->all.items[0].trailer;
	const uint8_t *end = body.rest.data + body.rest.size;

	if (layout.id && layout.id <= body.rest.size)
		trailer.sid = attrs_find_id(attrs, load64(end - layout.id, body.big_endian));
	/* The trailer of a record that perf made up is zero or junk, and so is its id. */
	if (!trailer.sid && attrs->all.count > 1)
		return trailer;
	if (trailer.sid)
		layout = attrs->all.items[trailer.sid->attr].trailer;
	if (layout.size > body.rest.size)
		return trailer;
	if (layout.time)
		trailer.time = load64(end - layout.time, body.big_endian);
	if (layout.cpu)
		trailer.cpu = load32(end - layout.cpu, body.big_endian);
	else if (trailer.sid)
		trailer.cpu = trailer.sid->cpu;
	if (trailer.cpu >= LIMIT_CPUS)
		trailer.cpu = NO_INDEX;
	return trailer;
}
