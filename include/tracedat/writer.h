// SPDX-License-Identifier: MIT
/* Writes a trace as trace-cmd's trace.dat. */
#ifndef TRACEDAT_WRITER_H
#define TRACEDAT_WRITER_H

#include "base/output.h"
#include "trace/event.h"
#include "trace/trace.h"
#include "tracedat/compress.h"

struct tracedat_options {
	int version;                    /* 6 or 7 */
	struct compression compression; /* none for version 6 */
};

/* No selected format has a hazard. The caller frees the result through its `free`. */
struct sink *tracedat_writer_new(struct context *ctx, struct trace *trace, struct output *output,
				 const struct tracedat_options *options);

#endif
