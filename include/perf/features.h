// SPDX-License-Identifier: MIT
/* The header's optional sections, which in a pipe come as records. */
#ifndef PERF_FEATURES_H
#define PERF_FEATURES_H

#include "perf/recording.h"

bool features_need_content(uint64_t feature);
/* Passes over those it has no use for. `offset` is that of `content` in the file. */
MUST_CHECK int features_read(struct recording *rec, uint64_t feature, struct span content,
			     uint64_t offset);

#endif
