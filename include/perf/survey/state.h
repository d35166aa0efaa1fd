// SPDX-License-Identifier: MIT
/* What the survey needs only while it runs. */
#ifndef PERF_SURVEY_STATE_H
#define PERF_SURVEY_STATE_H

#include "perf/records/counters.h"
#include "perf/survey/findings.h"
#include "perf/survey/overwrite.h"
#include "perf/survey/payload_threads.h"
#include "perf/survey/switch_chain.h"

struct survey {
	struct context *ctx;
	const struct source *source;
	struct trace *trace;
	struct findings *found;
	bool needs_maps;
	bool has_cpus; /* some event or switch has one */
	struct payload_threads seen_threads;
	struct counters counters;

	/* These are of the file that is being surveyed. */
	struct perf_file *file;
	uint16_t index;
	struct cpu_stats *stats; /* these two go up to NO_CPU */
	struct cpu_span *switch_spans;
	struct switch_chain chain;
	struct overwrite overwrite;
	uint64_t digest;
	uint64_t digest_at_last_round;
	bool saw_round;
};

/* Takes in a record that is no sample. */
MUST_CHECK int survey_side_band(struct survey *survey, struct record record);
/* Takes in entries of the table of build ids. */
MUST_CHECK int survey_build_ids(struct survey *survey, struct span entries);
/* Walks the file, and takes in its samples and all else. */
MUST_CHECK int survey_walk(struct survey *survey);

#endif
