// SPDX-License-Identifier: MIT
/* The header's optional sections, which in a pipe come as records. */
#ifndef PERF_FILE_FEATURES_H
#define PERF_FILE_FEATURES_H

#include "perf/file/file.h"

bool features_need_content(uint64_t feature);
/* Passes over those it has no use for. `offset` is that of `content` in the file. */
MUST_CHECK int features_read(struct perf_file *file, uint64_t feature, struct span content,
			     uint64_t offset);

#endif
