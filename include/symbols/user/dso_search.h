// SPDX-License-Identifier: MIT
/* Where programs and their debug files are looked for. Each search returns 1, 0 or -1. */
#ifndef SYMBOLS_USER_DSO_SEARCH_H
#define SYMBOLS_USER_DSO_SEARCH_H

#include "symbols/user/debuginfod.h"
#include "symbols/user/dso_types.h"
#include "symbols/user/elf_file.h"

struct dso_search {
	struct context *ctx;
	const char *root;           /* the symfs: "" for this computer, NULL for none */
	struct debuginfod *servers; /* NULL if none may be asked */
	bool wants_lines;
	/* /usr/lib/debug counts only in a symfs, and on the machine that recorded. */
	bool uses_debug_folder;
};

struct found_file {
	struct elf_file file;
	const char *source; /* as in struct dso_report */
};

/* Opens whatever ELF file is at the recorded path. */
MUST_CHECK int search_at_path(const struct dso_search *search, const char *path,
			      struct found_file *found);
/* Looks for a program everywhere but at its path. */
MUST_CHECK int search_program(const struct dso_search *search, const char *path,
			      const struct build_id *id, struct found_file *found);
/* `program` may be closed, and `id` may be empty. */
MUST_CHECK int search_debug_file(const struct dso_search *search, const char *path,
				 const struct elf_file *program, const struct build_id *id,
				 struct found_file *found);
/* The file to which dwz has moved what the DWARF in `debug` shares with that of other programs. */
MUST_CHECK int search_alt_file(const struct dso_search *search, const struct elf_file *debug,
			       struct found_file *found);

#endif
