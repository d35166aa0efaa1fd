// SPDX-License-Identifier: MIT
/*
 * Reads one or more perf.data files of any form, in two passes.
 *
 *   recording_open()    the header, the events and their formats
 *   recording_survey()  all that must be known before the first event is written
 *   recording_replay()  the events, each CPU's in time order
 */
#ifndef PERF_RECORDING_H
#define PERF_RECORDING_H

#include <sys/types.h>

#include "perf/dump_counts.h"
#include "perf/options.h"
#include "trace/pipeline.h"

struct recording;

/* What a conversion must know of a recording beside its trace. It is valid while that is open. */
struct recording_facts {
	const char *name; /* for messages */
	mode_t mode;      /* what a copy of the recording may allow */
	gid_t group;
	bool has_wall_clock;
	uint64_t wall_time; /* one instant, by the wall clock and by the recording's */
	uint64_t clock_time;
	uint64_t wall_clock_step; /* the most by which a later file ties the two clocks otherwise */
	struct span kallsyms;     /* text, where the recording has its own */
	const char *folder;       /* that may hold kcore_dir, or "" */
};

/* What the reader left out. */
struct recording_result {
	uint64_t other_samples;
	uint64_t no_payload;
	uint64_t no_time_or_cpu;
	uint64_t guest;
	uint64_t bpf_filter;
	uint64_t stacks;
	uint64_t counters;
	uint64_t switches;
	struct dump_counts dumps;
	bool is_complete; /* every event that happened is in the recording, and can be read */
};

/* What the start of a pipe tells of the recording to come. */
struct preview {
	const char *name;
	const struct trace *trace; /* with only its clock and its event types */
	bool knows_all_events;
	bool may_have_wall_clock;
};

struct previewer {
	int (*check)(void *user, const struct preview *preview);
	void *user;
};

/* Whether writing to `output` would harm the recording at `path`. Both may be "-". */
bool recording_includes(const char *path, const char *output);
/* Fails with ERROR_OUTPUT_EXISTS if writing to `path`, or "-", could harm any recording. */
MUST_CHECK int recording_protect(struct context *ctx, const char *path);

/* The arguments outlive the result, which the caller frees with recording_close(). */
struct recording *recording_new(struct context *ctx, const struct recording_options *options,
				const struct filter *filter, struct trace *trace,
				struct symbols *symbols);
/* Errors in the recording name it. `previewer` is asked about a pipe before the rest is read. */
MUST_CHECK int recording_open(struct recording *recording, const char *const *paths, size_t count,
			      struct previewer previewer);
/* Fails on damage, missing formats or no events, unless the options forgive them. */
MUST_CHECK int recording_survey(struct recording *recording);
MUST_CHECK int recording_replay(struct recording *recording, struct pipeline *pipeline);
/* After a failure: whether it was for want of events, and --samples could give some. */
bool recording_may_need_samples(const struct recording *recording);
/* Lets the same paths be opened again, under other options. A pipe is then read from its copy. */
void recording_rewind(struct recording *recording);
struct recording_facts recording_facts(const struct recording *recording);
/* After the survey: what may prove that a local file or the running kernel is the recorded one. */
struct dso_origin recording_origin(const struct recording *recording);
/* It is as much as is known, also after a failure. */
struct recording_result recording_result(const struct recording *recording);
/*
 * After a failure: saves what perf sent through a pipe, if another try could convert it, and adds
 * its place to the pending error.
 */
void recording_keep_pipes(const struct recording *recording);
void recording_close(struct recording *recording);

#endif
