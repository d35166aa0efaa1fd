// SPDX-License-Identifier: MIT
/* Opens a perf.data as far as its description: its parts, events, features and tracing data. */
#ifndef PERF_FILE_OPEN_H
#define PERF_FILE_OPEN_H

#include "perf/file/file.h"

/* `file` is zeroed, and then has at least one attr. Call perf_file_close() whatever the result. */
MUST_CHECK int perf_file_open(struct context *ctx, struct perf_file *file, const char *path,
			      struct spill_file *spill, bool other_samples);
/* The same, for a file whose `ctx` and `input` are set already. */
MUST_CHECK int perf_file_describe(struct perf_file *file, bool other_samples);
/* After the survey, which tells how many there should be: notes missing data files as damage. */
MUST_CHECK int perf_file_check_data_files(struct perf_file *file);

#endif
