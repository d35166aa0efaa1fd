// SPDX-License-Identifier: MIT
/* Tells what a file is by its first bytes. */
#ifndef PERF_FILE_IDENTIFY_H
#define PERF_FILE_IDENTIFY_H

#include "base/bytes.h"
#include "base/context.h"

/* Enough for every kind of file, tar being the last to show itself. */
#define IDENTIFY_BYTES 512

/* Fails, with what to do about it, unless `start` begins a perf.data. `path` is for that advice. */
MUST_CHECK int identify_recording(struct context *ctx, struct span start, const char *path);

#endif
