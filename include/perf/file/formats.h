// SPDX-License-Identifier: MIT
/* Gives each recorded event its type, and a tracepoint its format: its own, or a borrowed one. */
#ifndef PERF_FILE_FORMATS_H
#define PERF_FILE_FORMATS_H

#include "perf/source.h"

/* An attr whose format is nowhere to be had gets no type, which matters only if it has samples. */
MUST_CHECK int attach_event_types(struct source *source);

#endif
