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

	if (!is_damage(error) && error->code != ERROR_SEVERAL_RECORDINGS)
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
	if (bytes.size < PIPE_HEADER_SIZE || !starts_with_magic(bytes))
		return false;
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		uint64_t size = load64(bytes.data + MAGIC_SIZE, big_endian);

		if (size == PIPE_HEADER_SIZE || size == SHORT_HEADER_SIZE || size == HEADER_SIZE)
			return true;
	}
	return false;
}

/* Returns 0 if there is none. */
static uint64_t find_header_near(const struct spilled *main_file, uint64_t offset)
{
	uint64_t start = offset > REACH ? offset - REACH : 1;
	uint64_t end = MIN(offset + REACH, main_file->size), found = 0;
	struct buffer bytes = { 0 };
	size_t size = start < end ? (size_t)(end - start) : 0;

	if (buffer_reserve(&bytes, size) &&
	    read_at(main_file->fd, bytes.data, size, main_file->base + start) == 0)
		for (size_t i = 0; !found && i < size; i++)
			if (starts_header((struct span){ bytes.data + i, size - i }))
				found = start + i;
	buffer_free(&bytes);
	return found;
}

bool damage_is_second_recording(struct perf_file *file, int fd, uint64_t offset)
{
	struct spilled main_file = file->input.main;
	uint64_t second;

	main_file.fd = fd;
	second = find_header_near(&main_file, offset);
	if (second)
		set_error(file->ctx, ERROR_SEVERAL_RECORDINGS,
			  "a second recording starts at byte %" PRIu64 "%s; keep recordings in "
			  "files of their own, and convert them together with `" PROGRAM_NAME
			  " -o OUTPUT a.data b.data`",
			  second, main_file.was_wrapped ? " (unpacked)" : "");
	return second != 0;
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
