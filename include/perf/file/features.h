// SPDX-License-Identifier: MIT
/* The optional descriptions that perf calls features: sections of a file, or records of a pipe. */
#ifndef PERF_FILE_FEATURES_H
#define PERF_FILE_FEATURES_H

#include "perf/file/file.h"

bool features_need_content(uint64_t feature);
/* `offset` is that of `content` in the file. */
MUST_CHECK int features_read(struct perf_file *file, uint64_t feature, struct span content,
			     uint64_t offset);

#endif
