// SPDX-License-Identifier: MIT
/* The first pass: checks every record, counts the events, and collects all else that they need. */
#ifndef PERF_SURVEY_SURVEY_H
#define PERF_SURVEY_SURVEY_H

#include "perf/survey/plan.h"
#include "perf/survey/verdict.h"

/* Both results are zeroed. Call replay_plan_free() whatever comes of it. */
MUST_CHECK int survey_records(const struct source *source, struct replay_plan *plan,
			      struct tally *tally);
/* Where and when the recording was made. Its times are known once the survey is done. */
struct dso_origin survey_origin(const struct source *source);
void replay_plan_free(struct replay_plan *plan);

#endif
