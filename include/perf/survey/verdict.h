// SPDX-License-Identifier: MIT
/*
 * Decides whether a recording can be converted, and if not, says why and what to do. Of one that
 * can, it tells what is missing and what is left out.
 */
#ifndef PERF_SURVEY_VERDICT_H
#define PERF_SURVEY_VERDICT_H

#include "perf/source.h"

/* What the survey counted. */
struct tally {
	uint64_t samples[SKIP_COUNT]; /* by the reason to skip them */
	uint64_t callchains_left_out;
	uint64_t counters_left_out;
	uint64_t switches_left_out;
	uint64_t throttles;
	uint64_t marked_loss;   /* that LOST records tell of */
	uint64_t unplaced_loss; /* whose CPU is not known */
	uint64_t filtered_by_bpf;
	uint64_t record_types; /* a bit for each of the kernel's that was met */
	bool has_aux_data;
};

/* Before the survey: refuses a recording of the wrong kind. */
MUST_CHECK int refuse_by_kind(const struct source *source);
/* After the survey: refuses what the options do not forgive. */
MUST_CHECK int refuse_by_content(const struct source *source, const struct tally *tally);
/* Whether the survey found anything to convert. */
bool has_content(const struct source *source, const struct tally *tally);

#endif
