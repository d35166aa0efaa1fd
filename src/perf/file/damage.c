// SPDX-License-Identifier: MIT
#include "perf/file/damage.h"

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
	/* Damage among the records says more, and a later pass can only find it sooner. */
	if (is_first || (part && (!damage->part || damage->part == part))) {
		damage->first = *error;
		damage->part = part;
	}
	error_clear(file->ctx);
	return 0;
}
