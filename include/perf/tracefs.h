// SPDX-License-Identifier: MIT
/* Event formats from tracefs, or from a copy of it. */
#ifndef PERF_TRACEFS_H
#define PERF_TRACEFS_H

#include "perf/tracing_data.h"

/* `path` is the top folder or its `events`. */
MUST_CHECK int tracefs_take_folder(struct format_taker *taker, const char *path);
MUST_CHECK int tracefs_take_live(struct format_taker *taker);

#endif
