// SPDX-License-Identifier: MIT
/* The header of a perf.data: its byte order, its attrs, and where its records and features are. */
#ifndef PERF_FILE_HEADER_H
#define PERF_FILE_HEADER_H

#include "perf/file/file.h"

/* Adds the main file's parts. A cut or damaged feature is noted; all else is fatal. */
MUST_CHECK int header_read(struct perf_file *file);

#endif
