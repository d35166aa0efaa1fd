// SPDX-License-Identifier: MIT
/* Tells what is missing from a recording that is converted, and what of it is left out. */
#ifndef PERF_SURVEY_WARNINGS_H
#define PERF_SURVEY_WARNINGS_H

#include "perf/survey/findings.h"

void warn_of_recording_flaws(const struct source *source, const struct findings *found);
void warn_of_left_out(const struct source *source, const struct findings *found);

#endif
