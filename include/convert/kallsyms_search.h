// SPDX-License-Identifier: MIT
/* Chooses the kernel symbols for a recording. Wrong names are worse than none. */
#ifndef CONVERT_KALLSYMS_SEARCH_H
#define CONVERT_KALLSYMS_SEARCH_H

#include "perf/recording.h"

enum symbol_source {
	SOURCE_NONE,
	SOURCE_FILE,
	SOURCE_RECORDING,
	SOURCE_BUILD_ID_CACHE,
	SOURCE_RUNNING_KERNEL,
};

/* Zeroed, it has none. */
struct symbol_choice {
	enum symbol_source source;
	char path[PATH_MAX]; /* "" for symbols inside a recording's file */
	bool verified;
};

/* Before the recording is read: reads a file that `wanted` names, so that a typo costs nothing. */
MUST_CHECK int kallsyms_search_begin(struct context *ctx, const char *wanted,
				     struct symbols *symbols, struct symbol_choice *choice);
/* After the survey: leaves the kernel's symbols ready for use. */
MUST_CHECK int kallsyms_search_finish(const struct writer_setup *setup,
				      const struct recording *recording, const char *wanted,
				      struct symbol_choice *choice);
/* Whether the value of --kallsyms is a file's name. */
bool names_symbol_file(const char *wanted);

#endif
