// SPDX-License-Identifier: MIT
/* The first pass: checks every record, counts the events, and collects all else that they need. */
#ifndef PERF_SURVEY_SURVEY_H
#define PERF_SURVEY_SURVEY_H

#include "perf/survey/findings.h"

/* `found` is zeroed. Call findings_free() whatever the result. */
MUST_CHECK int survey_records(const struct source *source, struct findings *found);
void findings_free(struct findings *found, size_t file_count);

#endif
