// SPDX-License-Identifier: MIT
/* Opens a recording as far as its description: its files, events, features and tracing data. */
#ifndef PERF_DESCRIBE_H
#define PERF_DESCRIBE_H

#include "perf/recording.h"

/* `rec` has its context, trace and options. Afterwards it has at least one attr. */
MUST_CHECK int describe_recording(struct recording *rec, const char *path);
/* After the survey, which tells how many there should be: notes missing data files as damage. */
MUST_CHECK int describe_check_data_files(struct recording *rec);

#endif
