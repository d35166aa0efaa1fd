// SPDX-License-Identifier: MIT
/* What became of a conversion, for the summary and the closing line. */
#ifndef CONVERT_RESULT_H
#define CONVERT_RESULT_H

#include "perf/recording.h"
#include "symbols/kernel/kallsyms_search.h"

struct event_count {
	const char *system;
	const char *name;
	uint64_t count;
};

/* A file that user frames fall in. */
struct file_count {
	struct dso_report report;
	struct frame_count frames;
};

/* After a failure it has as much as was known, but no counts of events. */
struct conversion_result {
	const struct machine *machine;
	const char *output_name;
	const char *hint; /* or NULL */
	const struct symbol_choice *kernel_symbols;
	bool is_complete;
	uint64_t lost;
	struct recording_result left_out;
	uint64_t filtered[FILTER_RESULT_COUNT];

	uint64_t tracepoints;
	uint64_t samples;
	ARRAY(struct event_count) by_name; /* of the tracepoints */
	ARRAY(uint64_t) by_cpu;
	ARRAY(struct added_count) added;
	ARRAY(struct file_count) files;
	struct frame_count unmapped; /* the user frames that lie in no map */
	uint64_t switches;
	uint32_t busy_cpus;
	uint32_t first_lane;
	uint32_t lane_count;
	bool has_times;
	uint64_t first_time; /* after any shift */
	uint64_t last_time;
	uint64_t span; /* of the events and the switches */
};

/* Takes the counts of a pass that is finished. */
MUST_CHECK int result_count(struct context *ctx, struct conversion_result *result,
			    const struct pipeline *pipeline);
/* Drops the counts of events, for a trace that did not come to be after all. */
void result_clear_counts(struct conversion_result *result);

#endif
