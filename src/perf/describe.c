// SPDX-License-Identifier: MIT
#include "perf/describe.h"

#include "perf/damage.h"
#include "perf/header.h"
#include "perf/prescan.h"

static int note_missing_file(struct recording *rec, size_t number)
{
	set_error(rec->ctx, ERROR_DAMAGED, "its file data.%zu is missing", number);
	return damage_note(rec, NULL);
}

/* One file is open at a time, here and in every pass, so no descriptor limit is in the way. */
static int add_data_files(struct recording *rec)
{
	struct input *input = &rec->input;

	if (!input->folder[0])
		return fail(
			rec->ctx, ERROR_UNSUPPORTED,
			"this is only the header of a `perf record --threads` recording; name its "
			"whole folder");
	if (input_list_data_files(rec->ctx, input) < 0)
		return -1;
	if (rec->has_data_files && !input->data_files.count)
		return note_missing_file(rec, 0);
	for (size_t i = 0; i < input->data_files.count; i++) {
		struct part part = { .data_file = input->data_files.items[i],
				     .whole_records = UINT64_MAX };
		int fd = input_open_data_file(rec->ctx, input, part.data_file, &part.end);

		if (fd < 0)
			return -1;
		close_quietly(&fd);
		if ((part.data_file != i && note_missing_file(rec, i) < 0) ||
		    array_push(rec->ctx, &rec->parts, part) < 0)
			return -1;
	}
	return 0;
}

/* perf writes a file for each of its buffers. */
int describe_check_data_files(struct recording *rec)
{
	size_t count = rec->input.data_files.count;

	return count && count < rec->attrs.buffers ? note_missing_file(rec, count) : 0;
}

int describe_recording(struct recording *rec, const char *path)
{
	struct context *ctx = rec->ctx;

	if (input_open(ctx, &rec->input, path) < 0)
		return -1;
	if (rec->input.file.wrapper_cut) {
		set_error(ctx, ERROR_TRUNCATED,
			  "cut short at byte %" PRIu64 ": the compressed file ends early",
			  rec->input.file.packed_size);
		if (damage_note(rec, NULL) < 0)
			return -1;
	}
	if (header_read(rec) < 0)
		return -1;
	if ((rec->has_data_files || rec->input.is_folder) && add_data_files(rec) < 0)
		return -1;
	if (prescan(rec) < 0)
		return -1;
	if (rec->attrs.all.count)
		return 0;
	if (rec->damage.first.code != ERROR_NONE)
		ctx->error = rec->damage.first;
	else
		(void)fail_at(rec, ERROR_TRUNCATED, rec->input.file.size, "the stream ends");
	error_append(ctx,
		     ", before perf described any event; nothing can be saved, so record again");
	return -1;
}
