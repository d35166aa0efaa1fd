// SPDX-License-Identifier: MIT
/*
 * Several files as one recording. They are the parts of one run of `perf record --switch-output`,
 * or separate runs, and all must be of one boot.
 */
#ifndef PERF_SURVEY_RUNS_H
#define PERF_SURVEY_RUNS_H

#include "perf/source.h"
#include "perf/survey/plan.h"

struct cpu_times {
	uint32_t cpu;
	uint64_t first_time;
	uint64_t last_time;
};

/* Which times and CPUs a file has, and how much it knows of who ran there. */
struct coverage {
	struct file_plan *plan;
	uint64_t first_time; /* of its events and switch records; both are 0 if it has none */
	uint64_t last_time;
	ARRAY(struct cpu_times) cpus; /* of the CPUs that have any, rising */
	bool has_all_switches;        /* as sched_switch */
	bool has_partial_switches;
	bool has_filtered_switches;
	bool follows_missing_part; /* a part of its run is missing before it, or was overwritten */
};

/* Refuses a file whose header tells of another machine than that of `first`. */
MUST_CHECK int runs_check_machine(const struct perf_file *first, const struct perf_file *file);
/* Sorts the source's files, and links those that share a zstd stream. */
MUST_CHECK int runs_sort_files(struct source *source);
/* Whether the file is the next part of the run of the file before it. */
bool runs_continues(const struct source *source, uint16_t file);
/* After a file's survey: refuses it if the kernel has changed since `before`. */
MUST_CHECK int runs_check_kernel(const struct source *source, uint16_t file,
				 const struct kernel_image *before);
/* After the survey: refuses files that overlap, and puts the end of each run in the order. */
MUST_CHECK int runs_join(const struct source *source, const struct coverage *files,
			 struct order *order);

#endif
