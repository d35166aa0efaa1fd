// SPDX-License-Identifier: MIT
/* All that is known of a trace apart from its events. Only the reader writes to it. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "threads/threads.h"
#include "trace/event.h"

#define MACHINE_TEXT_SIZE 256

/* Each is "" where the recording does not say. */
struct machine {
	char host[MACHINE_TEXT_SIZE];
	char release[MACHINE_TEXT_SIZE];
	char architecture[MACHINE_TEXT_SIZE];
	char perf_version[MACHINE_TEXT_SIZE];
};

/* Most payloads are no longer than this, so a writer can allow for the few others apart. */
#define USUAL_PAYLOAD 112

/* How much a CPU recorded. */
struct cpu_stats {
	uint64_t events;
	uint64_t bytes; /* of payloads, each rounded up to 4 */
	uint64_t long_events;
	uint64_t long_bytes;
	uint64_t losses; /* places where events were lost */
	uint64_t first_time;
	uint64_t last_time;
	size_t largest_payload;
};

static inline void cpu_stats_count(struct cpu_stats *stats, uint64_t time, size_t payload_size)
{
	size_t size = ROUND_UP(payload_size, 4);

	if (unlikely(!stats->events++ || time < stats->first_time))
		stats->first_time = time;
	if (unlikely(size > stats->largest_payload))
		stats->largest_payload = size;
	stats->last_time = MAX(stats->last_time, time);
	stats->bytes += size;
	if (size > USUAL_PAYLOAD) {
		stats->long_events++;
		stats->long_bytes += size;
	}
}

static inline void cpu_stats_add(struct cpu_stats *sum, const struct cpu_stats *more)
{
	if (more->events && (!sum->events || more->first_time < sum->first_time))
		sum->first_time = more->first_time;
	sum->last_time = MAX(sum->last_time, more->last_time);
	sum->largest_payload = MAX(sum->largest_payload, more->largest_payload);
	sum->events += more->events;
	sum->bytes += more->bytes;
	sum->long_events += more->long_events;
	sum->long_bytes += more->long_bytes;
	sum->losses += more->losses;
}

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
	bool has_filtered_switches; /* and the cause is perf's --filter or sampling */
	bool has_unused_switches;   /* context-switch records, which --no-switches leaves out */
	bool has_run_ends;          /* some run of perf ends, and another follows */
	bool has_kernel_stacks;
	bool has_user_stacks;
	ARRAY(uint32_t) counters; /* the name of each */
	struct interner names;
	struct buffer printk_formats;
	struct threads threads;

	struct cpu_stats *cpu_stats; /* by CPU; they count events, and no switches */
	/* The same for what --event, --cpu and --time keep; NULL if there is no filter. */
	struct cpu_stats *kept_stats;
	/* These are of all events and switches, before any filter; 0 if there are none. */
	uint64_t first_time;
	uint64_t last_time;
	uint64_t lost;
	uint64_t overwritten_until; /* before this, some CPUs' events are missing; or 0 */
	bool is_cut;                /* some CPUs' last events are missing */
};

/* `trace` is zeroed. Call trace_free() whatever the result. */
MUST_CHECK int trace_init(struct context *ctx, struct trace *trace);
void trace_free(struct trace *trace);

static inline uint32_t trace_real_cpu_count(const struct trace *trace)
{
	return trace->cpu_count - trace->lane_count;
}

static inline bool trace_cpu_is_lane(const struct trace *trace, uint32_t cpu)
{
	return cpu >= trace_real_cpu_count(trace);
}

/* The cure for a sched_switch that was recorded only in part. */
static inline const char *trace_cure_for_switches(const struct trace *trace)
{
	return trace->has_unused_switches ? "leave out --no-switches"
					  : "record with `perf record --switch-events`";
}

/* Whether events may be missing within it. */
static inline bool trace_has_breaks(const struct trace *trace)
{
	return trace->lost || trace->has_run_ends;
}

/* Whether a writer may be given gaps. */
static inline bool trace_has_gaps(const struct trace *trace)
{
	return trace->added_switches || trace->has_run_ends;
}

#endif
