// SPDX-License-Identifier: MIT
/* Source positions and inlined functions, from DWARF. */
#ifndef SYMBOLS_USER_SOURCE_LINES_H
#define SYMBOLS_USER_SOURCE_LINES_H

#include "symbols/user/dso_search.h"
#include "symbols/user/dso_types.h"

struct source_lines;

/* Takes over `file`, whatever the result. If it has no usable DWARF, the result finds nothing. */
struct source_lines *source_lines_new(const struct dso_search *search, struct elf_file *file);
void source_lines_free(struct source_lines *source);
/* As dso_find_lines(), for an address in the file's own terms. */
MUST_CHECK int source_lines_find(struct source_lines *source, uint64_t address,
				 struct source_line lines[MOST_SOURCE_LINES]);

#endif
