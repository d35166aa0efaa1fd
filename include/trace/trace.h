// SPDX-License-Identifier: MIT
/* All that is known of a trace apart from its events. The reader fills it in; writers read it. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "base/names.h"
#include "trace/census.h"
#include "trace/formats.h"
#include "trace/maps.h"
#include "trace/symbols.h"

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

/* What a writer will not be given, although it happened. */
struct omissions {
	bool threads;
	bool cpus;
};

struct trace {
	struct machine machine;
	bool big_endian;
	unsigned int long_size; /* the kernel's */
	const char *clock;      /* as ftrace names it */
	uint32_t cpu_count;
	bool lacks_cpus; /* some were online and not recorded */

	struct formats formats;
	struct buffer printk_formats;
	ARRAY(struct thread) threads; /* by id */
	struct names names;           /* of threads and mapped files */
	struct maps maps;
	struct symbols symbols;

	struct cpu_census *census; /* LIMIT_CPUS of them */
	/* Whether exactly the counted events will be written, plus one a CPU for trailing loss. */
	bool census_is_exact;
	size_t largest_added_payload;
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
