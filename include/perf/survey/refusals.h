// SPDX-License-Identifier: MIT
/* Decides whether a recording can be converted, and if not, says why and what to do. */
#ifndef PERF_SURVEY_REFUSALS_H
#define PERF_SURVEY_REFUSALS_H

#include "perf/survey/findings.h"

/* Before the survey: refuses a recording of the wrong kind. */
MUST_CHECK int refuse_by_kind(const struct source *source);
/* After the survey: refuses what the options do not forgive. */
MUST_CHECK int refuse_by_content(const struct source *source, const struct findings *found);

#endif
