// SPDX-License-Identifier: MIT
/*
 * A pass for the recordings that keep their description among their records, perhaps after the
 * samples: pipes, and simpleperf's files.
 */
#ifndef PERF_FILE_PRESCAN_H
#define PERF_FILE_PRESCAN_H

#include "perf/file/file.h"

/* Does nothing if the header told all. */
MUST_CHECK int prescan(struct perf_file *file, bool other_samples);

#endif
