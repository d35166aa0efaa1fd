// SPDX-License-Identifier: MIT
/* The symbols that simpleperf stores in a recording, for the files that its samples fall in. */
#ifndef PERF_RECORDS_STORED_SYMBOLS_H
#define PERF_RECORDS_STORED_SYMBOLS_H

#include "perf/file/file.h"
#include "symbols/symbols.h"

/* Takes in the features `file` and `file2`. An entry that is garbled gives no more names. */
MUST_CHECK int stored_symbols_read(struct context *ctx, const struct perf_file *file,
				   struct symbols *symbols);

#endif
