// SPDX-License-Identifier: MIT
/* What the first pass over the records found, beside what it puts in the trace. */
#ifndef PERF_SURVEY_FINDINGS_H
#define PERF_SURVEY_FINDINGS_H

#include "perf/records/callchain.h"
#include "perf/records/lost.h"
#include "perf/records/tasks.h"
#include "perf/source.h"
#include "perf/survey/lanes.h"

struct cpu_span {
	uint32_t cpu;
	uint64_t first_time;
	uint64_t last_time;
};

struct file_findings {
	uint64_t digest;
	uint64_t first_time; /* of its events and switch records; both are 0 if it has none */
	uint64_t last_time;
	ARRAY(struct cpu_span) spans; /* of the CPUs that have any, rising */
	uint64_t switch_records;
	bool switches_are_cpu_wide;
	bool has_all_switches; /* as sched_switch */
	bool has_partial_switches;
	bool adds_switches;
	bool follows_gap; /* a part of its run is missing before it, or was overwritten */
	uint16_t run;     /* the index of its run's first file */
};

struct findings {
	struct file_findings *files;
	struct order order;
	struct tasks tasks;
	struct callchains callchains;
	struct lost_events loss;
	struct lanes lanes;

	uint64_t samples[SKIP_COUNT]; /* by the reason to skip them */
	uint64_t callchains_left_out;
	uint64_t counters_left_out;
	uint64_t switches_left_out;
	uint64_t throttles;
	uint64_t overwritten_until; /* the time from which all CPUs are covered, or 0 */
	uint64_t record_types;      /* a bit for each of the kernel's that was met */
	bool has_aux_data;
};

#endif
