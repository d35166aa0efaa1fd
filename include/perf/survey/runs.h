// SPDX-License-Identifier: MIT
/*
 * Several files as one recording. They are the parts of one run of `perf record --switch-output`,
 * or separate runs, and all must be of one boot.
 */
#ifndef PERF_SURVEY_RUNS_H
#define PERF_SURVEY_RUNS_H

#include "perf/survey/findings.h"

/* Before a file's formats are read: refuses it if its header tells of another machine than
 * `first`'s. */
MUST_CHECK int runs_check_machine(const struct perf_file *first, const struct perf_file *file);
/* Sorts the source's files. */
MUST_CHECK int runs_sort_files(struct source *source);
/* Whether the file is the next part of the run of the file before it. */
bool runs_continues(const struct source *source, uint16_t file);
/* After a file's survey: refuses it if the kernel has changed since `before`. */
MUST_CHECK int runs_check_kernel(const struct source *source, uint16_t file,
				 const struct kernel_image *before);
/* After the survey: refuses files that overlap, and marks the gaps between runs. */
MUST_CHECK int runs_join(const struct source *source, struct findings *found);

#endif
