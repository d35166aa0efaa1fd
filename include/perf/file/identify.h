// SPDX-License-Identifier: MIT
/* Tells what a file is by its first bytes. */
#ifndef PERF_FILE_IDENTIFY_H
#define PERF_FILE_IDENTIFY_H

#include "base/bytes.h"
#include "base/context.h"

/* Enough for every kind of file, tar being the last to show itself. */
#define IDENTIFY_BYTES 512

#define MAGIC_SIZE 8

bool starts_with_magic(struct span start);
/* Whether it is an archive, or is compressed in any way. */
bool starts_as_container(struct span start);
/* Fails, with what to do about it, unless `start` begins a perf.data. `path` is for that advice. */
MUST_CHECK int identify_recording(struct context *ctx, struct span start, const char *path);

#endif
