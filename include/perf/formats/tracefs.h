// SPDX-License-Identifier: MIT
/* Event formats from tracefs, or from a copy of it. */
#ifndef PERF_FORMATS_TRACEFS_H
#define PERF_FORMATS_TRACEFS_H

#include "perf/formats/tracing_data.h"

/* `path` is the top folder or its `events`. */
MUST_CHECK int take_tracefs_folder(struct format_taker *taker, const char *path);
MUST_CHECK int take_live_tracefs(struct format_taker *taker);

#endif
