// SPDX-License-Identifier: MIT
/* The files of a recording, and all that the passes over them work on. */
#ifndef PERF_SOURCE_H
#define PERF_SOURCE_H

#include "perf/file/file.h"
#include "perf/options.h"
#include "symbols/symbols.h"
#include "trace/filter.h"

/* What a recording that lends its formats tells of its kernel. Zeroed, it tells nothing. */
struct lender {
	struct machine machine;
	uint64_t kernel_address;
	uint64_t kernel_length;
	bool switches_output;
};

struct source {
	struct context *ctx;
	const struct recording_options *options;
	const struct filter *filter; /* the reader only counts what it will keep */
	/* Once they are open, the files of one run of perf stand together, in time order. */
	struct perf_file **files;
	uint16_t file_count;
	struct lender lender;
	struct trace *trace;
	struct symbols *symbols;
};

#endif
