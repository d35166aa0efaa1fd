// SPDX-License-Identifier: MIT
/*
 * A perf recording of any form, read in two passes:
 *
 *   recording_open()    the header, the events and their formats
 *   recording_survey()  all that must be known before the first event is written
 *   recording_replay()  the events, each CPU's in time order
 */
#ifndef PERF_RECORDING_H
#define PERF_RECORDING_H

#include "perf/callchain.h"
#include "perf/input.h"
#include "perf/loss.h"
#include "perf/sightings.h"
#include "perf/tasks.h"
#include "trace/flow.h"
#include "trace/kernel_image.h"

struct recording_options {
	bool stacks;
	bool other_samples;
	bool salvage;
	bool allow_empty;
	const char *formats_from; /* a path, "live" or NULL */
};

/* A run of records: the data section, or one file of a --threads folder. */
struct part {
	uint32_t data_file; /* the N of data.N, or NO_INDEX for the main file */
	uint64_t start;
	uint64_t end;
	uint64_t whole_records; /* those before its damage; UINT64_MAX if none is known */
};

/* What only perf's own command line tells. */
struct command_line {
	bool is_known;
	bool filters;         /* some event was recorded through a filter or a cgroup */
	bool switches_output; /* this is one of several files of one run */
};

struct damage {
	struct error first;      /* ERROR_NONE in a sound recording */
	const struct part *part; /* where `first` lies; NULL outside the records */
	bool only_cut_records;   /* as a killed perf leaves them */
};

struct recording {
	struct context *ctx;
	struct recording_options options;
	struct trace *trace;
	struct input input;
	ARRAY(struct part) parts;
	struct damage damage;

	/* From the header and the records that stand in for it. */
	bool big_endian;
	bool is_pipe;
	bool is_simpleperf;
	bool is_killed; /* perf never came back to finish the header */
	bool is_stat;
	bool has_data_files;
	struct command_line command;
	uint32_t online_cpus; /* 0 if unknown */
	bool has_wall_clock;
	uint64_t wall_time; /* one instant, by the wall clock and by the recording's */
	uint64_t clock_time;
	enum reach reach; /* for attrs that have none of their own */
	struct attrs attrs;
	struct buffer tracing_data;
	uint64_t tracing_data_offset;
	struct buffer kallsyms; /* text, where the recording has its own */
	struct kernel_image kernel;
	bool needs_maps;
	bool has_borrowed_formats;
	uint64_t lender_kernel_length; /* 0 if unknown */

	/* From the survey. */
	struct order order;
	struct sightings sightings;
	struct tasks tasks;
	struct callchains callchains;
	struct loss loss;
	uint64_t fates[FATE_COUNT];
	uint64_t callchains_left_out;
	uint64_t throttles;
	uint64_t digest;
	bool is_unfinished; /* its end is missing, though no record is cut */
};

/*
 * `rec` is zeroed and `trace` initialised; recording_close() follows whatever the result. Errors
 * in the recording name it.
 */
MUST_CHECK int recording_open(struct context *ctx, struct recording *rec, struct trace *trace,
			      const char *path, const struct recording_options *options);
/* Fails on damage, missing formats or no events, unless the options forgive them. */
MUST_CHECK int recording_survey(struct recording *rec);
MUST_CHECK int recording_replay(struct recording *rec, struct flow *flow);
/* Whether every event that happened is in the recording, and can be read. */
bool recording_is_complete(const struct recording *rec);
void recording_close(struct recording *rec);

#endif
