// SPDX-License-Identifier: MIT
/* Tells whether a file that is no input holds a recording, which may not be repeatable. */
#ifndef PERF_FILE_PROBE_H
#define PERF_FILE_PROBE_H

#include <stdbool.h>
#include <stdint.h>

enum content {
	CONTENT_OTHER, /* also where there is no regular file */
	CONTENT_RECORDING,
	CONTENT_PART,   /* a file of a --threads or --kcore folder, other than `data` */
	CONTENT_HIDDEN, /* it could be a recording, and cannot be looked into */
};

/* Follows symbolic links, and looks inside gzip, zstd and xz. */
enum content probe_file(const char *path);
/* Whether `name` is data.N, as perf spells it. */
bool parse_data_file_name(const char *name, uint32_t *number);

#endif
