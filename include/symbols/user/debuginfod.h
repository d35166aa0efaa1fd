// SPDX-License-Identifier: MIT
/* Asks the servers in DEBUGINFOD_URLS for files, through a library that is loaded only for that. */
#ifndef SYMBOLS_USER_DEBUGINFOD_H
#define SYMBOLS_USER_DEBUGINFOD_H

#include "symbols/user/elf_file.h"

struct debuginfod;

enum debuginfod_kind {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUGINFO,
};

/* If no server can be asked, it adds a warning, and the result finds nothing. */
struct debuginfod *debuginfod_new(struct context *ctx);
void debuginfod_free(struct debuginfod *servers);
/* Returns 1 with `file` open, 0 or -1. The caller checks the build id of what came. */
MUST_CHECK int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
				const struct build_id *id, struct elf_file *file);

#endif
