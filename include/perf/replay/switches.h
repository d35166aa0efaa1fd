// SPDX-License-Identifier: MIT
/*
 * Works out, from context-switch records, the switches that no sched_switch tells of. For each CPU
 * it follows which thread a viewer would show there, and mends that where the records know better.
 * A record by task names one side of a switch, so the other side is UNKNOWN_THREAD.
 */
#ifndef PERF_REPLAY_SWITCHES_H
#define PERF_REPLAY_SWITCHES_H

#include "perf/records/switch.h"
#include "perf/records/tasks.h"
#include "trace/pipeline.h"

/* Ids are the kernel's. */
struct shown_thread {
	int32_t tid;
	int32_t last_left; /* the thread whose switch away has been told, until the next comes in */
	uint64_t until;    /* the thread is known to have run up to this time */
	bool is_followed;  /* a record will tell when it leaves */
};

/* Set the first two members, and call switches_init(). */
struct switches {
	struct pipeline *pipeline;
	const struct tasks *tasks;
	struct shown_thread *cpus;
};

MUST_CHECK int switches_init(struct context *ctx, struct switches *switches, uint32_t cpu_count);
/* Each CPU's calls come in time order. This one comes before the event is handed over. */
MUST_CHECK int switches_see_event(struct switches *switches, uint16_t run,
				  const struct event *event, int32_t perf_tid, bool big_endian);
/* `record` has its CPU, or its lane. */
MUST_CHECK int switches_see_record(struct switches *switches, uint16_t run,
				   const struct switch_record *record);
/* Ends the bar of the CPU's thread where it was last seen, since records may be missing. */
MUST_CHECK int switches_lose_track(struct switches *switches, uint32_t cpu, uint64_t time);
/* Ends the bars that no record was going to end. */
MUST_CHECK int switches_finish(struct switches *switches, uint32_t cpu);
/* For the end of a run of perf, after which a gap is shown anyway. */
void switches_forget(struct switches *switches, uint32_t cpu);
void switches_free(struct switches *switches);

#endif
