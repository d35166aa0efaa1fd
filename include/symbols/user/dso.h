// SPDX-License-Identifier: MIT
/*
 * Which file stands for a DSO, and the functions in it. A file is looked for when the first address
 * falls in it. One that is missing, unproven or damaged gives no names, and is no error: the
 * functions here fail only for want of memory, at a limit, on an I/O error or on a signal.
 */
#ifndef SYMBOLS_USER_DSO_H
#define SYMBOLS_USER_DSO_H

#include "symbols/user/dso_list.h"

/* What became of a DSO, for the summary and the warnings. */
struct dso_report {
	const char *path;
	struct build_id build_id; /* the recording's, or else that of the file that was taken */
	/*
	 * Where its names came from: "none", "file", "debug-file", "mini-debuginfo",
	 * "build-id-cache", "vdso", "jit-map", "jitdump", "recording" or "debuginfod".
	 */
	const char *source;
	const char *source_path; /* or NULL; it is not escaped */
	bool verified;           /* the source was shown to belong to what ran */
	bool is_file;            /* false for anonymous memory, [vdso] and the like */
	bool was_found;          /* it was taken, if perhaps without symbols */
	bool was_replaced;       /* the file at its path is not the one that ran */

	/* Why JIT code in it has no names. Each is a path that is not escaped, or NULL. */
	const char *missing_jit_file;
	const char *refused_jit_file;
	const char *ambiguous_jit_file;
};

/* For a return address, the caller passes the byte before it. */
MUST_CHECK int dso_find_function(struct dsos *dsos, const struct dso_address *where,
				 struct function *function);
/*
 * Fills in `lines` from the innermost inlined function out to the real one, and returns how many
 * there are, or -1. Each has the position of the address, or of the call that was inlined. There
 * are none unless an option asks for them.
 */
MUST_CHECK int dso_find_lines(struct dsos *dsos, const struct dso_address *where,
			      struct source_line lines[MOST_SOURCE_LINES]);
MUST_CHECK int dso_find_code(struct dsos *dsos, const struct dso_address *where,
			     struct dso_code *code);
/* It knows nothing of JIT code, as symbols_describe() does. */
struct dso_report dso_describe(const struct dsos *dsos, uint32_t dso);
/*
 * Whether some mapped file is on this computer under its recorded device, inode and generation. It
 * is false if the symfs is "none".
 */
bool dsos_are_local(struct dsos *dsos);
/* The origin with its `wall_at_last_time` estimated, if this computer recorded; otherwise NULL. */
const struct dso_origin *dsos_local_origin(struct dsos *dsos);
/* The symfs: "" for this computer, NULL for none. */
const char *dsos_root(const struct dsos *dsos);
/* As in struct dso_origin. */
const char *dsos_clock(const struct dsos *dsos);

#endif
