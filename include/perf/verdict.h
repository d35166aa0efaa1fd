// SPDX-License-Identifier: MIT
/* Decides whether a recording can be converted, and says what is wrong with it and what to do. */
#ifndef PERF_VERDICT_H
#define PERF_VERDICT_H

#include "perf/recording.h"

/* Before the survey: refuses a recording of the wrong kind. */
MUST_CHECK int verdict_on_kind(struct recording *rec);
/* After the survey: refuses what the options do not forgive, and warns of the rest. */
MUST_CHECK int verdict_on_content(struct recording *rec);

#endif
