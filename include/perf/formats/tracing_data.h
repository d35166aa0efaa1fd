// SPDX-License-Identifier: MIT
/* The copy of tracefs that perf keeps in a recording: event formats, printk formats, word size. */
#ifndef PERF_FORMATS_TRACING_DATA_H
#define PERF_FORMATS_TRACING_DATA_H

#include "base/table.h"
#include "trace/trace.h"

#define OTHER_BOOT_REMEDY                                                                       \
	"; convert each on its own, and join them in the viewer, as the recipe for a host and " \
	"its guest shows"

/* Where formats go, from tracing data or from tracefs itself. */
struct format_taker {
	struct context *ctx;
	struct trace *trace;
	bool compares;       /* a format must equal the one that another file gave its id */
	struct table wanted; /* has a key for each recorded tracepoint's id */
};

/* Adds the format to the trace if it was recorded and is not there yet. */
MUST_CHECK int take_format(struct format_taker *taker, const char *system, struct span text);
/* Sets the trace's `long_size`, if the text of events/header_page tells it. */
void take_header_page(struct format_taker *taker, struct span text);

/*
 * Takes what it can, even if it then fails with ERROR_DAMAGED. `kallsyms` gets the symbols that
 * old perf put in. `*offset` is advanced by what was sound.
 */
MUST_CHECK int tracing_data_read(struct format_taker *taker, struct span data,
				 struct span *kallsyms, uint64_t *offset);

#endif
