// SPDX-License-Identifier: MIT
/* What the first pass over the records found, beside what it puts in the trace. */
#ifndef PERF_SURVEY_FINDINGS_H
#define PERF_SURVEY_FINDINGS_H

#include "perf/file/file.h"
#include "perf/formats/borrow.h"
#include "perf/options.h"
#include "perf/records/callchain.h"
#include "perf/records/lost.h"
#include "perf/records/tasks.h"
#include "symbols/symbols.h"

/* What the passes work on. */
struct source {
	struct context *ctx;
	const struct recording_options *options;
	struct perf_file *file;
	struct lender lender;
	struct trace *trace;
	struct symbols *symbols;
};

struct findings {
	struct order order;
	struct tasks tasks;
	struct callchains callchains;
	struct lost_events loss;
	uint64_t samples[SKIP_COUNT]; /* by the reason to skip them */
	uint64_t callchains_left_out;
	uint64_t throttles;
	uint64_t digest;
};

#endif
