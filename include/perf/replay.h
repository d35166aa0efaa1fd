// SPDX-License-Identifier: MIT
/* The second pass: hands each CPU's events and losses to the pipeline, in time order. */
#ifndef PERF_REPLAY_H
#define PERF_REPLAY_H

#include "perf/source.h"
#include "perf/survey/plan.h"
#include "trace/pipeline.h"

/* It can be repeated, for each pass of the pipeline. */
MUST_CHECK int replay_records(const struct source *source, struct replay_plan *plan,
			      struct pipeline *pipeline);

#endif
