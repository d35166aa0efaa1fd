// SPDX-License-Identifier: MIT
/* What the survey does for each record of a file. */
#ifndef PERF_SURVEY_RECORDS_H
#define PERF_SURVEY_RECORDS_H

#include "perf/records/counters.h"
#include "perf/survey/holes.h"
#include "perf/survey/runs.h"
#include "perf/survey/task_log.h"
#include "perf/survey/verdict.h"

struct survey {
	struct context *ctx;
	const struct source *source;
	struct trace *trace;
	struct replay_plan *plan;
	struct tally *tally;
	struct task_log tasks;
	struct counters counters;
	struct coverage *coverage; /* by file */
	bool has_cpus;             /* some event or switch has one */

	/* These are of the file that is being surveyed. */
	struct perf_file *file;
	uint16_t index;
	struct cpu_stats *stats; /* these two go up to NO_CPU */
	struct cpu_times *switch_times;
	uint64_t switch_records;
	struct switch_chain chain;
	struct overwrite overwrite;
	uint64_t digest;
	uint64_t digest_at_last_round;
	bool saw_round;
};

/* Takes in what the file's header says of code, and then all its records. */
MUST_CHECK int survey_walk(struct survey *survey);

#endif
