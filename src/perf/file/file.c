// SPDX-License-Identifier: MIT
#include "perf/file/file.h"

#include <stdlib.h>

#include "perf/file/identify.h"

/* A cut record swallows up to this much of what follows it before the damage shows. */
#define REACH KIB(64)

bool is_damage(const struct error *error)
{
	return error->code == ERROR_DAMAGED || error->code == ERROR_TRUNCATED;
}

int damage_locate(struct perf_file *file, const struct part *part, uint64_t offset)
{
	struct context *ctx = file->ctx;
	bool in_data_file = part && part->data_file != NO_INDEX;

	if (!is_damage(&ctx->error))
		return -1;
	error_prepend(ctx, "%s at byte %" PRIu64 "%s: ",
		      ctx->error.code == ERROR_TRUNCATED ? "cut short" : "damaged", offset,
		      file->input.main.was_wrapped && !in_data_file ? " (unpacked)" : "");
	if (in_data_file)
		error_prepend(ctx, "data.%" PRIu32 " is ", part->data_file);
	return -1;
}

int damage_note(struct perf_file *file, const struct part *part)
{
	struct damage *damage = &file->damage;
	const struct error *error = &file->ctx->error;
	bool is_first = damage->first.code == ERROR_NONE;

	if (!is_damage(error) && error->code != ERROR_SEVERAL_RECORDINGS &&
	    error->code != ERROR_PART_MISSING)
		return -1;
	damage->only_cut_records =
		(is_first || damage->only_cut_records) && part && error->code == ERROR_TRUNCATED;
	/* Prefer damage among the records. A later walk can only find some further up. */
	if (is_first || (part && (!damage->part || damage->part == part))) {
		damage->first = *error;
		damage->part = part;
	}
	error_clear(file->ctx);
	return 0;
}

static bool starts_header(struct span bytes)
{
	if (bytes.size < PIPE_HEADER_SIZE)
		return false;
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		uint64_t size = load64(bytes.data + MAGIC_SIZE, big_endian);

		if (size == PIPE_HEADER_SIZE || size == SHORT_HEADER_SIZE || size == HEADER_SIZE)
			return starts_with_magic(bytes);
	}
	return false;
}

int fail_second_recording(struct perf_file *file, uint64_t offset)
{
	file->damage.second_recording = offset;
	return fail(file->ctx, ERROR_SEVERAL_RECORDINGS,
		    "a second recording starts at byte %" PRIu64 "%s; keep recordings in "
		    "files of their own, and convert them together with `" PROGRAM_NAME
		    " -o OUTPUT a.data b.data`",
		    offset, file->input.main.was_wrapped ? " (unpacked)" : "");
}

int refuse_second_recording(struct perf_file *file, int fd, uint64_t start, uint64_t end)
{
	struct input input = { .main = file->input.main };
	struct buffer bytes = { 0 };
	int status = 0;

	input.main.fd = fd;
	end = MIN(end, input.main.size);
	/* The pieces overlap, so that one of them has all of a header's start. */
	for (uint64_t at = start; status == 0 && at < end; at += REACH - PIPE_HEADER_SIZE) {
		bytes.size = 0;
		if (checkpoint(file->ctx, 0) < 0 ||
		    input_read(file->ctx, &input, at, MIN(end - at, REACH), &bytes) < 0)
			status = -1;
		for (size_t i = 0; status == 0 && i < bytes.size; i++)
			if (starts_header((struct span){ bytes.data + i, bytes.size - i }))
				status = fail_second_recording(file, at + i);
	}
	buffer_free(&bytes);
	return status;
}

int refuse_second_recording_near(struct perf_file *file, int fd, uint64_t offset)
{
	return refuse_second_recording(file, fd, offset > REACH ? offset - REACH : 1,
				       offset + REACH);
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

void perf_file_forget(struct perf_file *file)
{
	unpacker_free(file->stream.unpacker);
	buffer_free(&file->stream.straddler);
	free(file->parts.items);
	attrs_free(&file->attrs);
	buffer_free(&file->build_ids);
	buffer_free(&file->kallsyms);
	buffer_free(&file->stored_symbols);
	buffer_free(&file->tracing_data);
	*file = (struct perf_file){ .ctx = file->ctx, .input = file->input };
	file->input.data_files.count = 0;
}

void perf_file_close(struct perf_file *file)
{
	perf_file_forget(file);
	input_close(&file->input);
}
