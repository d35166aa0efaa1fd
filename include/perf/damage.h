// SPDX-License-Identifier: MIT
/* Damage that need not stop the reading: it is noted, and judged once the survey is done. */
#ifndef PERF_DAMAGE_H
#define PERF_DAMAGE_H

#include "perf/recording.h"

/* Puts the place before the message of a pending ERROR_DAMAGED or ERROR_TRUNCATED; returns -1. */
int damage_locate(struct recording *rec, const struct part *part, uint64_t offset);
/* Turns such an error into a note and returns 0. Leaves any other error, and returns -1. */
MUST_CHECK int damage_note(struct recording *rec, const struct part *part);

/* Sets a located error, and is -1. */
#define fail_at(rec, code, offset, ...) \
	(set_error((rec)->ctx, code, __VA_ARGS__), damage_locate(rec, NULL, offset), -1)

#endif
