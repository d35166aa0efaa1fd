// SPDX-License-Identifier: MIT
/*
 * Finds out which buffers of `perf record --overwrite` wrapped, and so lost their oldest events. No
 * record tells, but all buffers have one size, a power of two, and one that wrapped is full.
 */
#ifndef PERF_SURVEY_OVERWRITE_H
#define PERF_SURVEY_OVERWRITE_H

#include "perf/records/sample.h"
#include "trace/cpu_stats.h"

/* Zeroed, it is empty. */
struct overwrite {
	uint64_t *bytes; /* by CPU, up to NO_CPU */
	size_t largest_record;
};

/* Takes in any record of a file that has backward buffers. */
MUST_CHECK int overwrite_note(struct context *ctx, struct overwrite *overwrite,
			      const struct attrs *attrs, const struct record *record,
			      bool big_endian);
/* The latest first event of a CPU whose buffer wrapped, or 0 if none did. It leaves it empty. */
uint64_t overwrite_finish(struct overwrite *overwrite, const struct cpu_stats *stats);

#endif
