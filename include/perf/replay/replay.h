// SPDX-License-Identifier: MIT
/* The second pass: hands each CPU's events and losses to the pipeline, in time order. */
#ifndef PERF_REPLAY_REPLAY_H
#define PERF_REPLAY_REPLAY_H

#include "perf/survey/findings.h"
#include "trace/pipeline.h"

/* It can be repeated, with a new pipeline. */
MUST_CHECK int replay_records(const struct source *source, struct findings *found,
			      struct pipeline *pipeline);

#endif
