// SPDX-License-Identifier: MIT
/* The file header of a perf.data: byte order, attrs, and where the records and features are. */
#ifndef PERF_FILE_HEADER_H
#define PERF_FILE_HEADER_H

#include "perf/file/file.h"

#define PIPE_HEADER_SIZE 16
#define SHORT_HEADER_SIZE 72
#define HEADER_SIZE 104

/* Adds the main file's parts. A cut or damaged feature is noted; all else is fatal. */
MUST_CHECK int header_read(struct perf_file *file);

#endif
