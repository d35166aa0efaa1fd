// SPDX-License-Identifier: MIT
/* Damage that need not stop the reading: it is noted, and judged once the survey is done. */
#ifndef PERF_FILE_DAMAGE_H
#define PERF_FILE_DAMAGE_H

#include <inttypes.h>

#include "perf/file/file.h"

/* Whether it is ERROR_DAMAGED or ERROR_TRUNCATED. */
bool is_damage(const struct error *error);
/* Puts the place before the message of a pending ERROR_DAMAGED or ERROR_TRUNCATED; returns -1. */
int damage_locate(struct perf_file *file, const struct part *part, uint64_t offset);
/*
 * Turns such an error, or that of a second recording, into a note and returns 0. Leaves any other
 * error, and returns -1.
 */
MUST_CHECK int damage_note(struct perf_file *file, const struct part *part);

/* Sets a located error, and is -1. */
#define fail_at(file, code, offset, ...) \
	(set_error((file)->ctx, code, __VA_ARGS__), damage_locate(file, NULL, offset), -1)

static inline bool is_damaged(const struct perf_file *file)
{
	return file->damage.first.code != ERROR_NONE;
}

/* Whether it has more damage than a killed perf leaves. */
static inline bool needs_salvage(const struct perf_file *file)
{
	return is_damaged(file) && !(file->is_killed && file->damage.only_cut_records);
}

#endif
