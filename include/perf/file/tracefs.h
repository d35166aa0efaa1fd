// SPDX-License-Identifier: MIT
/*
 * Takes event formats, printk formats and the size of a long from tracefs, from a copy of that
 * folder, or from the copy that perf keeps in a recording and calls the tracing data.
 */
#ifndef PERF_FILE_TRACEFS_H
#define PERF_FILE_TRACEFS_H

#include "perf/file/file.h"

/* Where formats go, from tracing data or from tracefs itself. */
struct format_taker {
	struct context *ctx;
	struct trace *trace;
	bool compares;       /* a format must equal the one that another file gave its id */
	struct table wanted; /* has a key for each recorded tracepoint's id */
};

/* Adds the format to the trace if it was recorded and is not there yet. */
MUST_CHECK int format_take(struct format_taker *taker, const char *system, struct span text);
/*
 * Takes what it can, even if it then fails with ERROR_DAMAGED. `kallsyms` gets the symbols that
 * old perf put in. `*offset` is advanced by what was sound.
 */
MUST_CHECK int tracing_data_read(struct format_taker *taker, struct span data,
				 struct span *kallsyms, uint64_t *offset);
/* `path` is the top folder or its `events`. */
MUST_CHECK int take_tracefs_folder(struct format_taker *taker, const char *path);
MUST_CHECK int take_live_tracefs(struct format_taker *taker);

#endif
