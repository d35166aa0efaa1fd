// SPDX-License-Identifier: MIT
#include "perf/file/open.h"

#include <stdlib.h>

#include "perf/file/damage.h"
#include "perf/file/header.h"
#include "perf/file/prescan.h"

static int note_missing_file(struct perf_file *file, size_t number)
{
	set_error(file->ctx, ERROR_DAMAGED, "its file data.%zu is missing", number);
	return damage_note(file, NULL);
}

/* One file is open at a time, here and in every pass, so no descriptor limit is in the way. */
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

int perf_file_describe(struct perf_file *file, bool other_samples)
{
	struct context *ctx = file->ctx;

	if (file->input.main.wrapper_cut) {
		set_error(ctx, ERROR_TRUNCATED,
			  "cut short at byte %" PRIu64 ": the compressed file ends early",
			  file->input.main.packed_size);
		if (damage_note(file, NULL) < 0)
			return -1;
	}
	if (header_read(file) < 0)
		return -1;
	if ((file->has_data_files || file->input.is_folder) && add_data_files(file) < 0)
		return -1;
	if (prescan(file, other_samples) < 0)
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

/* Linux's clock ids, under ftrace's names. ftrace has none for the real-time clock. */
const char *perf_file_clock(const struct perf_file *file)
{
	static const char *const names[] = {
		[0] = "realtime", [1] = "mono", [4] = "mono_raw", [7] = "boot", [11] = "tai",
	};
	const struct attr *attr = &file->attrs.all.items[0];

	if (!attr->has_clock)
		return "perf";
	return (uint32_t)attr->clock < ARRAY_SIZE(names) && names[attr->clock] ? names[attr->clock]
									       : "local";
}

int perf_file_blame(const struct perf_file *file)
{
	error_prepend(file->ctx, "%s: ", file->input.name);
	return -1;
}

void perf_file_close(struct perf_file *file)
{
	input_close(&file->input);
	free(file->parts.items);
	attrs_free(&file->attrs);
	buffer_free(&file->build_ids);
	buffer_free(&file->kallsyms);
	buffer_free(&file->stored_symbols);
	buffer_free(&file->tracing_data);
}
