// SPDX-License-Identifier: MIT
/*
 * The files that processes had mapped, which perf calls DSOs, and the functions in them. A file is
 * looked for when the first address falls in it. One that is missing, unproven or damaged gives no
 * names, and is no error: the functions here fail only for want of memory, at a limit, on an
 * I/O error or on a signal.
 */
#ifndef SYMBOLS_USER_DSO_H
#define SYMBOLS_USER_DSO_H

#include "base/context.h"
#include "symbols/user/dso_types.h"

#define MOST_DSOS (1U << 19)
#define MOST_DSO_PATH_BYTES MIB(128)

struct dsos;

struct dso_options {
	const char *symfs; /* a folder, "auto" or "none" */
	bool debuginfod;
	bool source_lines;
	bool inlined_functions; /* some writer shows them, and so needs the lines too */
};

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

/* `options` must outlive the result, which the caller frees with dsos_free(). */
struct dsos *dsos_new(struct context *ctx, const struct dso_options *options);
void dsos_free(struct dsos *dsos);

/* The reader tells these before the first look-up. */

/*
 * The maps and build ids of each input come between these two, in any order. `start` is the time
 * of its first sample and `modified` its mtime; either may be 0. Build ids that come before the
 * maps also tell apart the builds that one inode held in different inputs.
 */
void dsos_begin_input(struct dsos *dsos, uint64_t start, uint64_t modified);
void dsos_end_input(struct dsos *dsos);
/*
 * One path and id always give one index; they count up from 0. `time` is that of the mapping, or 0
 * for one that was there before perf started.
 */
MUST_CHECK int dsos_add(struct dsos *dsos, const char *path, const struct dso_id *id, uint64_t time,
			uint32_t *index);
/* A build id from the input's header. */
MUST_CHECK int dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *id);
/* Starts the symbols that simpleperf stored for a file, whose code at `address` is at `offset`. */
MUST_CHECK int dsos_add_stored_file(struct dsos *dsos, const char *path, uint64_t address,
				    uint64_t offset);
/* Adds to the file that was started last. */
MUST_CHECK int dsos_add_stored_symbol(struct dsos *dsos, uint64_t address, uint64_t size,
				      struct span name);
/* The texts in `origin` must outlive `dsos`. */
void dsos_set_origin(struct dsos *dsos, const struct dso_origin *origin);

/* Look-ups. For a return address, the caller passes the byte before it. */

uint32_t dsos_count(const struct dsos *dsos);
/* The recorded path with its control characters escaped, in at most 4 KiB. */
const char *dso_path(const struct dsos *dsos, uint32_t dso);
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
/* Whether it is memory that a runtime could have filled. */
bool dso_is_anonymous(const struct dsos *dsos, uint32_t dso);
struct dso_mapping dso_mapping(const struct dsos *dsos, uint32_t dso);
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
