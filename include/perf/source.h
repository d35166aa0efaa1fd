// SPDX-License-Identifier: MIT
/* The files of a recording, and all that the passes over them work on. */
#ifndef PERF_SOURCE_H
#define PERF_SOURCE_H

#include "perf/file/file.h"
#include "perf/formats/borrow.h"
#include "perf/options.h"
#include "symbols/symbols.h"
#include "trace/filter.h"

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
