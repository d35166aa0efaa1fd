// SPDX-License-Identifier: MIT
/* All that is known of a trace apart from its events. Only the reader writes to it. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "base/names.h"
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
	int32_t process;   /* the main thread's id */
	int32_t parent;    /* the parent process, or 0 */
	uint32_t name;     /* in the trace's names */
	uint64_t alive_at; /* a time of its own events; 0 if it was there from the start */
};

struct trace {
	struct machine machine;
	bool big_endian;
	unsigned int long_size; /* the kernel's */
	const char *clock;      /* as ftrace names it */
	uint32_t cpu_count;
	bool lacks_cpus; /* some were online and not recorded */

	struct event_types types;
	struct buffer printk_formats;
	ARRAY(struct thread) threads; /* by id */
	struct names names;           /* of threads and mapped files */
	struct cpu_stats *cpu_stats;  /* LIMIT_CPUS of them */
	size_t deepest_kernel_stack;
	size_t deepest_user_stack;
	uint64_t lost;
};

/* `trace` is zeroed. Call trace_free() whatever the result. */
MUST_CHECK int trace_init(struct context *ctx, struct trace *trace);
/* The times of the first and last event, before any filter; false if there are none. */
bool trace_time_span(const struct trace *trace, uint64_t *first, uint64_t *last);
void trace_free(struct trace *trace);

#endif
