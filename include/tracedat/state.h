// SPDX-License-Identifier: MIT
/* What the parts of the trace.dat writer share. */
#ifndef TRACEDAT_STATE_H
#define TRACEDAT_STATE_H

#include "tracedat/container.h"
#include "tracedat/cpu_buffers.h"

struct tracedat {
	struct writer writer;
	const struct writer_setup *setup;
	const struct trace *trace;
	struct stored_formats formats;
	struct used_symbols symbols;
	struct cpu_buffers buffers;
	struct container container;
	size_t largest_added_payload;

	/* The formats of the added events; NULL for one that this trace cannot have. */
	struct stored_format *kernel_stack;
	struct stored_format *user_stack;
	struct stored_format *lost;
};

#endif
