// SPDX-License-Identifier: MIT
/* Judges a pipe by its description alone, so that a mistake shows while perf has just begun. */
#ifndef PERF_PREVIEW_H
#define PERF_PREVIEW_H

#include "perf/recording.h"
#include "perf/source.h"

/*
 * `description` is the start of the last file of `source`. This fails only where the whole
 * recording is bound to, and then the message is complete.
 */
MUST_CHECK int preview_pipe(const struct source *source, const struct spilled *description,
			    const struct previewer *previewer);

#endif
