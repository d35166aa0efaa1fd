// SPDX-License-Identifier: MIT
/* Recognises several recordings that were given as one INPUT, and shows the right command. */
#ifndef PERF_FILE_SEVERAL_H
#define PERF_FILE_SEVERAL_H

#include "perf/file/file.h"

/*
 * For damage at `offset` of the main file, which is open as `fd`: if another recording starts near
 * there, that becomes the pending error. Returns whether it did.
 */
bool several_explain_damage(struct perf_file *file, int fd, uint64_t offset);
/* Notes as damage whatever follows the `end` bytes that the header accounts for. */
MUST_CHECK int several_check_tail(struct perf_file *file, uint64_t end);
/* Sets the error for a folder that has no file `data`, and returns -1. */
int several_refuse_folder(struct context *ctx, const char *path);

#endif
