// SPDX-License-Identifier: MIT
#include "perf/sample.h"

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

void sample_take_variable_fields(struct sample *sample, struct cursor *cursor)
{
	if (sample->attr->sample_type & SAMPLE_READ)
		skip_counter_values(cursor, sample->attr->read_format);
	if (sample->attr->sample_type & SAMPLE_CALLCHAIN)
		sample->callchain = cursor_take_array(cursor, cursor_u64(cursor), 8);
}

struct trailer trailer_decode(const struct attrs *attrs, struct cursor body)
{
	struct trailer trailer = { .cpu = NO_INDEX };
	struct trailer_layout layout = attrs->all.items[0].trailer;
	const uint8_t *end = body.rest.data + body.rest.size;

	if (layout.id && layout.id <= body.rest.size)
		trailer.instance = attrs_instance(attrs, load64(end - layout.id, body.big_endian));
	/* The trailer of a record that perf made up is zero or junk, and so is its id. */
	if (!trailer.instance && attrs->all.count > 1)
		return trailer;
	if (trailer.instance)
		layout = attrs->all.items[trailer.instance->attr].trailer;
	if (layout.size > body.rest.size)
		return trailer;
	if (layout.time)
		trailer.time = load64(end - layout.time, body.big_endian);
	if (layout.cpu)
		trailer.cpu = load32(end - layout.cpu, body.big_endian);
	else if (trailer.instance)
		trailer.cpu = trailer.instance->cpu;
	if (trailer.cpu >= LIMIT_CPUS)
		trailer.cpu = NO_INDEX;
	return trailer;
}
