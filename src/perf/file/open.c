// SPDX-License-Identifier: MIT
#include "perf/file/open.h"

#include "perf/file/features.h"
#include "perf/file/header.h"
#include "perf/file/walk.h"

/*
 * Pipes and simpleperf's files keep their description among their records, perhaps after the
 * samples. The prescan is a walk that collects it.
 */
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

static bool needs_prescan(const struct perf_file *file, bool other_samples)
{
	/* In a file that was cut, another recording must be found before the survey counts. */
	if (file->is_pipe || file->is_simpleperf || file->is_killed || is_damaged(file))
		return true;
	for (size_t i = 0; i < file->attrs.all.count; i++) {
		const struct attr *attr = &file->attrs.all.items[i];
		bool is_tracepoint = attr->type == TYPE_TRACEPOINT;

		if (is_tracepoint && !file->tracing_data.size)
			return true;
		/* Such a sample's CPU comes from the id index, which --overwrite puts last. */
		if (!attr->sample.cpu && attr->sample.id &&
		    (is_tracepoint || other_samples || attr->context_switch))
			return true;
	}
	return false;
}

static int prescan(struct perf_file *file, bool other_samples)
{
	struct prescan scan = { .file = file };
	int status = needs_prescan(file, other_samples)
			     ? walk_records(file, "scanning", visit, &scan)
			     : 0;

	buffer_free(&scan.pieces);
	return status;
}

static int note_missing_file(struct perf_file *file, size_t number)
{
	set_error(file->ctx, ERROR_DAMAGED, "its file data.%zu is missing", number);
	return damage_note(file, NULL);
}

/* One file is open at a time, here and in every walk, to stay within the limit on descriptors. */
static int add_data_files(struct perf_file *file)
{
	struct input *input = &file->input;

	if (!input->folder[0])
		return fail(
			file->ctx, ERROR_UNSUPPORTED,
			"this is only the header of a `perf record --threads` recording; name its "
			"whole folder");
	if (input_list_data_files(file->ctx, input) < 0)
		return -1;
	if (file->has_data_files && !input->data_files.count)
		return note_missing_file(file, 0);
	for (size_t i = 0; i < input->data_files.count; i++) {
		struct part part = { .data_file = input->data_files.items[i],
				     .whole_records = UINT64_MAX };
		int fd = input_open_data_file(file->ctx, input, part.data_file, &part.end);

		if (fd < 0)
			return -1;
		close_quietly(&fd);
		if ((part.data_file != i && note_missing_file(file, i) < 0) ||
		    array_push(file->ctx, &file->parts, part) < 0)
			return -1;
	}
	return 0;
}

/* perf writes a file for each of its buffers. */
int perf_file_check_data_files(struct perf_file *file)
{
	size_t count = file->input.data_files.count;

	return count && count < file->attrs.buffers ? note_missing_file(file, count) : 0;
}

static int describe(struct perf_file *file, bool other_samples)
{
	if (file->input.main.wrapper_cut) {
		set_error(file->ctx, ERROR_TRUNCATED,
			  "cut short at byte %" PRIu64 ": the compressed file ends early",
			  file->input.main.packed_size);
		if (damage_note(file, NULL) < 0)
			return -1;
	}
	if (header_read(file) < 0)
		return -1;
	if ((file->has_data_files || file->input.is_folder) && add_data_files(file) < 0)
		return -1;
	return prescan(file, other_samples);
}

/*
 * A recording that was cut runs on into one that is joined to it: a record or a feature may be half
 * of each. So it is read again, as if the file ended where the second starts.
 */
static int describe_first_recording(struct perf_file *file, bool other_samples)
{
	uint64_t size = file->input.main.size, second = 0;
	int status = describe(file, other_samples);

	while (status == 0 && file->damage.second_recording) {
		second = file->damage.second_recording;
		perf_file_forget(file);
		file->input.main.size = second;
		status = describe(file, other_samples);
	}
	file->input.main.size = size;
	if (status < 0 || !second)
		return status;
	file->damage = (struct damage){ 0 };
	fail_second_recording(file, second);
	return damage_note(file, NULL);
}

int perf_file_describe(struct perf_file *file, bool other_samples)
{
	struct context *ctx = file->ctx;

	if (describe_first_recording(file, other_samples) < 0)
		return -1;
	if (file->attrs.all.count)
		return 0;
	if (file->is_stat)
		return fail(ctx, ERROR_NO_TRACEPOINTS,
			    "this is from `perf sched stats`, which only counts events; record "
			    "them with `perf sched record`");
	if (file->damage.first.code != ERROR_NONE)
		ctx->error = file->damage.first;
	else
		(void)fail_at(file, ERROR_TRUNCATED, file->input.main.size, "the stream ends");
	error_append(ctx,
		     ", before perf described any event; nothing can be saved, so record again");
	return -1;
}

int perf_file_open(struct context *ctx, struct perf_file *file, const char *path,
		   struct spill_file *spill, bool other_samples)
{
	file->ctx = ctx;
	return input_open(ctx, &file->input, path, spill) < 0
		       ? -1
		       : perf_file_describe(file, other_samples);
}
