// SPDX-License-Identifier: MIT
/* Gives a name to a recording that exists only in the scratch file. */
#ifndef PERF_FILE_KEEP_H
#define PERF_FILE_KEEP_H

#include "perf/file/spill.h"

/*
 * Puts it in the scratch folder, and adds to the pending error where it is or why it is lost.
 * `is_alone` says that the scratch file holds nothing else.
 */
void keep_spilled(struct context *ctx, const struct spilled *spilled, bool is_alone);

#endif
