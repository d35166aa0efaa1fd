// SPDX-License-Identifier: MIT
/*
 * The header of a perf.data: its byte order, its attrs, where its records are, and the optional
 * sections that perf calls features.
 */
#ifndef PERF_FILE_HEADER_H
#define PERF_FILE_HEADER_H

#include "perf/file/file.h"

/* Adds the main file's parts. A cut or damaged feature is noted; all else is fatal. */
MUST_CHECK int header_read(struct perf_file *file);
/* For a pipe, which sends its features as records. `offset` is that of `content` in the file. */
MUST_CHECK int features_read(struct perf_file *file, uint64_t feature, struct span content,
			     uint64_t offset);

#endif
