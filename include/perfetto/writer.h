// SPDX-License-Identifier: MIT
/* Writes a trace as Perfetto's protobuf, front to back. */
#ifndef PERFETTO_WRITER_H
#define PERFETTO_WRITER_H

#include "base/output.h"
#include "trace/event.h"
#include "trace/trace.h"

struct perfetto_options {
	uint32_t machine_id;      /* 0 for the host */
	const char *machine_name; /* or NULL */
	struct omissions omissions;
	int64_t time_shift; /* that the events will have had */
};

/* The caller frees the result through its `free`. */
struct sink *perfetto_writer_new(struct context *ctx, const struct trace *trace,
				 struct output *output, const struct perfetto_options *options);

#endif
