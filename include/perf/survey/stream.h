// SPDX-License-Identifier: MIT
/*
 * Finds where a file stands among those of its run. For a plain file, its first event tells. The
 * parts of `perf record -z --switch-output` are one zstd stream, of which only the first can be
 * unpacked alone.
 */
#ifndef PERF_SURVEY_STREAM_H
#define PERF_SURVEY_STREAM_H

#include "perf/file/file.h"

/* Sets the file's `start`, if it can be unpacked alone, and its role in the stream. */
MUST_CHECK int stream_find_start(struct perf_file *file);
/*
 * After that, takes the files of one run. If any goes on from another, it sorts them, links them,
 * sets their `start` and returns 1. Otherwise it returns 0, or -1.
 */
MUST_CHECK int stream_link_files(struct perf_file **files, size_t count);
/* After a walk: notes it as damage if the file's compressed records could not be unpacked. */
MUST_CHECK int stream_note_if_missed(struct perf_file *file);

#endif
