// SPDX-License-Identifier: MIT
/* What the parts of the trace.dat writer share. */
#ifndef TRACEDAT_STATE_H
#define TRACEDAT_STATE_H

#include "tracedat/container.h"
#include "tracedat/cpu_buffers.h"
#include "tracedat/frame_text.h"

/* The fields of sched_switch that an added switch fills in; NULL for one that it lacks. */
struct switch_fields {
	const struct field *comm;
	const struct field *pid;
	const struct field *prio;
};

struct tracedat {
	struct writer writer;
	const struct writer_setup *setup;
	const struct trace *trace;
	struct stored_formats formats;
	struct used_symbols symbols;
	struct cpu_buffers buffers;
	struct cpu_stats *measured; /* by CPU: what the dry run found, if there was one */
	struct container container;
	struct frame_texts frames; /* of stacks */
	struct frame_texts places; /* of samples */

	/* The formats of the added events; NULL for one that this trace cannot have. */
	struct stored_format *kernel_stack;
	struct stored_format *user_stack;
	struct stored_format *lost;
	struct stored_format *running;
	struct stored_format *gap;
	struct stored_format *counter;
	struct stored_format *sched_switch;

	struct format *own_switch_format; /* if sched_switch was not recorded */
	struct switch_fields prev;
	struct switch_fields next;
	const struct field *prev_state;
	size_t switch_size;
};

#endif
