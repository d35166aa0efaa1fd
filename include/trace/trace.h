// SPDX-License-Identifier: MIT
/* All that is known of a trace apart from its events. Only the reader writes to it. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "base/interner.h"
#include "trace/cpu_stats.h"
#include "trace/event_types.h"

#define MACHINE_TEXT_SIZE 256

/* Each is "" where the recording does not say. */
struct machine {
	char host[MACHINE_TEXT_SIZE];
	char release[MACHINE_TEXT_SIZE];
	char architecture[MACHINE_TEXT_SIZE];
	char perf_version[MACHINE_TEXT_SIZE];
};

/* Ids are the kernel's own, as in payloads, even if the recorder ran in a container. */
struct thread {
	int32_t tid;
	int32_t process; /* the main thread's id */
	int32_t parent;  /* the parent process, or 0 */
	uint32_t name;   /* its last, in the trace's names */
	uint64_t born;   /* these two are 0 if that did not happen during the recording */
	uint64_t exited;
	uint64_t alive_at; /* a time of its own events; 0 if it was there from the start */
	bool names_its_id; /* of all that had this id, it is the last to have events */
};

/* A name that a thread had until it was renamed at `time`. */
struct former_name {
	uint64_t time;
	int32_t tid;
	uint32_t name;
};

struct trace {
	struct machine machine;
	bool big_endian;
	unsigned int long_size; /* the kernel's */
	const char *clock;      /* as ftrace names it */
	uint32_t cpu_count;
	bool lacks_cpus; /* some were online and not recorded */
	/*
	 * Events that were recorded without a CPU are laid out on lanes, one thread at a time on
	 * each. The lanes take the numbers of the last `lane_count` CPUs.
	 */
	uint32_t lane_count;

	struct event_types types;
	/* It is sched_switch if a writer may be given switches, and otherwise NULL. */
	const struct event_type *added_switches;
	bool lacks_switches; /* some run has only part of sched_switch, and nothing to mend that */
	bool has_gaps;       /* a writer may be given some */
	bool is_joined;      /* from several files */
	bool has_kernel_stacks;
	bool has_user_stacks;
	ARRAY(uint32_t) counters; /* the name of each */
	struct buffer printk_formats;

	ARRAY(struct thread) threads; /* by id, and those of one id by birth */
	ARRAY(struct former_name) former_names;
	struct interner names; /* of threads and counters */

	struct cpu_stats *cpu_stats; /* by CPU; they count events, and no switches */
	/* The same for what --event, --cpu and --time keep; NULL if there is no filter. */
	struct cpu_stats *kept_stats;
	/* These are of all events and switches, before any filter; 0 if there are none. */
	uint64_t first_time;
	uint64_t last_time;
	uint64_t lost;
};

/* `trace` is zeroed. Call trace_free() whatever the result. */
MUST_CHECK int trace_init(struct context *ctx, struct trace *trace);
void trace_free(struct trace *trace);
/* The thread that had the id at that time, or NULL. */
const struct thread *trace_find_thread(const struct trace *trace, int32_t tid, uint64_t time);

static inline bool trace_cpu_is_lane(const struct trace *trace, uint32_t cpu)
{
	return cpu >= trace->cpu_count - trace->lane_count;
}

/* Whether events may be missing. Beside added switches, a gap mostly means that others ran. */
static inline bool trace_has_breaks(const struct trace *trace)
{
	return trace->lost || (trace->has_gaps && !trace->added_switches);
}

#endif
