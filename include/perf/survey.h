// SPDX-License-Identifier: MIT
/* The first pass: checks every record, counts the events, and collects all else that they need. */
#ifndef PERF_SURVEY_H
#define PERF_SURVEY_H

#include "perf/recording.h"

MUST_CHECK int survey_records(struct recording *rec);

#endif
