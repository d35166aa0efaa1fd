// SPDX-License-Identifier: MIT
/* Gives each recorded event its format: the recording's own, a borrowed one or a made-up one. */
#ifndef PERF_EVENT_FORMATS_H
#define PERF_EVENT_FORMATS_H

#include "perf/recording.h"

/* A format that is nowhere to be had stays NULL, and is judged after the survey. */
MUST_CHECK int event_formats_attach(struct recording *rec);

#endif
