// SPDX-License-Identifier: MIT
/* Tells what is amiss with a recording that is converted, and what of it is left out. */
#ifndef PERF_SURVEY_WARNINGS_H
#define PERF_SURVEY_WARNINGS_H

#include "perf/survey/verdict.h"

void warn_of_recording(const struct source *source, const struct tally *tally);

#endif
