// SPDX-License-Identifier: MIT
/*
 * A pass for the recordings that keep their description among their records, perhaps after the
 * samples: pipes, and simpleperf's files.
 */
#ifndef PERF_PRESCAN_H
#define PERF_PRESCAN_H

#include "perf/recording.h"

/* Does nothing if the header told all. */
MUST_CHECK int prescan(struct recording *rec);

#endif
