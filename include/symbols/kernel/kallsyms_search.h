// SPDX-License-Identifier: MIT
/* Chooses the kernel symbols for a recording. Wrong names are worse than none. */
#ifndef SYMBOLS_KERNEL_KALLSYMS_SEARCH_H
#define SYMBOLS_KERNEL_KALLSYMS_SEARCH_H

#include <limits.h>

#include "symbols/symbols.h"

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

/* What a recording tells of where its kernel's symbols may be. */
struct kallsyms_clues {
	struct span text;   /* of kallsyms, where the recording has its own */
	const char *folder; /* that may hold kcore_dir, or "" */
	struct dso_origin origin;
};

/* Before the recording is read: reads a file that `wanted` names, so that a typo costs nothing. */
MUST_CHECK int kallsyms_search_begin(struct context *ctx, const char *wanted,
				     struct symbols *symbols, struct symbol_choice *choice);
/* After the survey: leaves the kernel's symbols ready for use. */
MUST_CHECK int kallsyms_search_finish(struct context *ctx, const char *wanted,
				      const struct kallsyms_clues *clues, struct symbols *symbols,
				      struct symbol_choice *choice);
/* Whether the value of --kallsyms is a file's name. */
bool names_symbol_file(const char *wanted);

#endif
