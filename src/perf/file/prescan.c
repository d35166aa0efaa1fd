// SPDX-License-Identifier: MIT
#include "perf/file/prescan.h"

#include "perf/file/features.h"
#include "perf/file/walk.h"

struct prescan {
	struct perf_file *file;
	struct buffer pieces; /* of a record that simpleperf split */
};

/* HEADER_ATTR: struct perf_event_attr attr, whose second u32 is its size; u64 id[]. */
static int read_attr(struct perf_file *file, struct cursor body)
{
	uint32_t size = body.rest.size >= 8 ? load32(body.rest.data + 4, body.big_endian) : 0;
	struct span attr = cursor_take(&body, size ? size : ATTR_LEAST_SIZE);

	if (attr.size < ATTR_LEAST_SIZE)
		return fail(file->ctx, ERROR_DAMAGED,
			    "an event's description does not fit its record");
	if (attrs_add(file->ctx, &file->attrs, attr, body.big_endian) < 0)
		return -1;
	return attrs_add_ids(file->ctx, &file->attrs, body.rest, body.big_endian);
}

/* u64 count; { u64 attr_id, event_id }[count]. */
static int read_simpleperf_ids(struct perf_file *file, struct cursor body)
{
	uint64_t count = cursor_u64(&body);
	struct cursor pairs = cursor_over(cursor_take_array(&body, count, 16), body.big_endian);

	if (body.overrun)
		return fail(file->ctx, ERROR_DAMAGED, "a list of ids is shorter than its count");
	while (pairs.rest.size) {
		uint64_t attr = cursor_u64(&pairs);

		if (attrs_add_id(file->ctx, &file->attrs, attr, cursor_u64(&pairs)) < 0)
			return -1;
	}
	return 0;
}

/* u32 size; char data[size]. */
static int keep_sized_content(struct perf_file *file, struct cursor body, struct buffer *kept)
{
	struct span content = cursor_take(&body, cursor_u32(&body));

	if (body.overrun)
		return fail(file->ctx, ERROR_DAMAGED, "a record is shorter than its content");
	kept->size = 0;
	buffer_put(kept, content.data, content.size);
	return buffer_check(file->ctx, kept);
}

static int read_description(struct perf_file *file, const struct record *record)
{
	struct cursor body = record_body(record, file->big_endian);
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		/* `perf inject` may leave them in a file whose header has them all. */
		return file->is_pipe ? read_attr(file, body) : 0;
	case RECORD_FEATURE:
		feature = cursor_u64(&body);
		return features_read(file, feature, body.rest, 0);
	case RECORD_TRACING_DATA:
	case SIMPLEPERF_TRACING_DATA:
		return keep_sized_content(file, body, &file->tracing_data);
	case SIMPLEPERF_KALLSYMS:
		return keep_sized_content(file, body, &file->kallsyms);
	case SIMPLEPERF_EVENT_IDS:
		return read_simpleperf_ids(file, body);
	case RECORD_ID_INDEX:
		return attrs_read_id_index(file->ctx, &file->attrs, body);
	case RECORD_STAT_CONFIG:
	case RECORD_SCHEDSTAT_CPU:
		file->is_stat = true;
		return 0;
	default:
		return 0;
	}
}

static int join_piece(struct prescan *scan, const struct record *piece)
{
	struct perf_file *file = scan->file;
	struct record joined = { .bytes = buffer_span(&scan->pieces) };
	struct cursor body = record_body(piece, file->big_endian);

	if (piece->type == SIMPLEPERF_SPLIT) {
		if (scan->pieces.size + body.rest.size > LIMIT_SECTION_BYTES)
			return fail_limit(file->ctx, "bytes in one record", LIMIT_SECTION_BYTES);
		buffer_put(&scan->pieces, body.rest.data, body.rest.size);
		return buffer_check(file->ctx, &scan->pieces);
	}
	if (joined.bytes.size < RECORD_HEADER_SIZE)
		return fail(file->ctx, ERROR_DAMAGED, "a split record has no header");
	joined.type = load32(joined.bytes.data, file->big_endian);
	scan->pieces.size = 0;
	if (joined.type == RECORD_SAMPLE)
		return fail(file->ctx, ERROR_UNSUPPORTED,
			    "it has a sample of over 64 KiB; record with smaller stack dumps");
	return read_description(file, &joined);
}

static HOT_INLINE int visit(void *user, const struct record *record, bool big_endian)
{
	struct prescan *scan = user;
	struct record copy = *record;

	(void)big_endian;
	if (record->type < RECORD_FIRST_OF_TOOL)
		return 0;
	if (record->type == SIMPLEPERF_SPLIT || record->type == SIMPLEPERF_SPLIT_END)
		return join_piece(scan, &copy);
	return read_description(scan->file, &copy);
}

static bool is_needed(const struct perf_file *file, bool other_samples)
{
	if (file->is_pipe || file->is_simpleperf)
		return true;
	for (size_t i = 0; i < file->attrs.all.count; i++) {
		const struct attr *attr = &file->attrs.all.items[i];
		bool is_tracepoint = attr->type == TYPE_TRACEPOINT;

		if (is_tracepoint && !file->tracing_data.size && !file->is_killed)
			return true;
		/* Such a sample's CPU comes from the id index, which --overwrite puts last. */
		if (!attr->sample.cpu && attr->sample.id &&
		    (is_tracepoint || other_samples || attr->context_switch))
			return true;
	}
	return false;
}

int prescan(struct perf_file *file, bool other_samples)
{
	struct prescan scan = { .file = file };
	int status =
		is_needed(file, other_samples) ? walk_records(file, "scanning", visit, &scan) : 0;

	buffer_free(&scan.pieces);
	return status;
}
