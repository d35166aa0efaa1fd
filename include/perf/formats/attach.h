// SPDX-License-Identifier: MIT
/* Gives each recorded event its type, and a tracepoint its format: its own, or a borrowed one. */
#ifndef PERF_FORMATS_ATTACH_H
#define PERF_FORMATS_ATTACH_H

#include "perf/file/file.h"
#include "perf/formats/borrow.h"

/*
 * `formats_from` may be NULL. An attr whose format is nowhere to be had gets no type, which matters
 * only if the survey finds samples of it.
 */
MUST_CHECK int attach_event_types(struct perf_file *file, struct trace *trace,
				  const char *formats_from, struct lender *lender);

#endif
